// What the programs have in place of a C library, whose path through its own code would depend on
// the processor and the address space.
#include "runtime.inc"

#define SIGNAL_STACK_BYTES 65536
#define SIGNAL_FLAGS 0x4c000004 /* SA_NODEFER, SA_ONSTACK, SA_RESTORER and SA_SIGINFO */
#define CONTEXT_REGISTERS 40

        .globl _start, pass, fail, catch_signal, catch_faults, seen, resume_address, memcpy, memset
_start: mov edi, [rsp]
        lea rsi, [rsp + 8]
        call main
        mov edi, eax
        SYSCALL(exit_group)

pass:   xor edi, edi
        SYSCALL(exit_group)

// Prints "failed at line EDI".
fail:   cld
        mov eax, edi
        lea rsi, [rip + failure_end - 1]
        mov ecx, 10
1:      xor edx, edx
        div ecx
        add dl, '0'
        dec rsi
        mov [rsi], dl
        test eax, eax
        jnz 1b
        mov edi, 2
        lea rsi, [rip + failure]
        mov edx, offset failure_end - failure
        SYSCALL(write)
        mov edi, 1
        SYSCALL(exit_group)

// catch_signal(signal, handler)
catch_signal:
        lea rax, [rip + return_from_signal]
        push 0
        push rax
        push SIGNAL_FLAGS
        push rsi
        mov rsi, rsp
        xor edx, edx
        mov r10d, 8
        SYSCALL(rt_sigaction)
        add rsp, 32
        ret

return_from_signal:
        SYSCALL(rt_sigreturn)

catch_faults:
        lea rax, [rip + signal_stack]
        push SIGNAL_STACK_BYTES
        push 0
        push rax
        mov rdi, rsp
        xor esi, esi
        SYSCALL(sigaltstack)
        add rsp, 24
        .irp number, SIGILL, SIGTRAP, SIGBUS, SIGFPE, SIGSEGV
        mov edi, \number
        lea rsi, [rip + record_fault]
        call catch_signal
        .endr
        ret

record_fault:
        mov SEEN(signal), rdi
        movsxd rax, dword ptr [rsi + 8]
        mov SEEN(code), rax
        mov rax, [rsi + 16]
        mov SEEN(address), rax
        lea rsi, [rdx + CONTEXT_REGISTERS]
        lea rdi, [rip + seen]
        mov ecx, seen_signal
        rep movsq
        xor eax, eax
        xchg rax, [rip + resume_address]
        test rax, rax
        EXPECT_IF(nz) // a fault that was not expected
        mov [rdx + CONTEXT_REGISTERS + 8 * seen_rip], rax
        ret

memcpy: mov rax, rdi
        mov rcx, rdx
        rep movsb
        ret

memset: mov r8, rdi
        mov eax, esi
        mov rcx, rdx
        rep stosb
        mov rax, r8
        ret

        .data
failure: .ascii "failed at line     \n"
failure_end:

        .bss
        .balign 64
signal_stack: .skip SIGNAL_STACK_BYTES
seen:   .skip 8 * (seen_address + 1)
resume_address: .skip 8
