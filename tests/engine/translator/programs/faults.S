// A fault shows the program's own registers, flags and addresses, and the instruction is not counted.
#include "runtime.inc"

#define NOT_MAPPED 1
#define NOT_ALLOWED 2
#define FROM_KERNEL 0x80
#define FLAGS 0x8d5

// The instruction must fault with every register as it was. The handler's return restores them, so
// checking them afterwards checks what the handler saw.
#define FAULTS(number, reason, ...) \
        mov [rip + stack_before], rsp; RESUME_AT(2f); push FLAGS; popfq; fill_registers; \
        1: __VA_ARGS__; UNREACHED; \
        2: EXPECT_FILLED; EXPECT_AT(SEEN(rip), 1b); EXPECT(rsp, [rip + stack_before]); \
        EXPECT(SEEN(signal), number); EXPECT(SEEN(code), reason); \
        mov rax, SEEN(flags); and eax, FLAGS; EXPECT(eax, FLAGS)
// With the registers filled, this is address 8.
#define LOW(register) register + 1008 + seen_##register

// The same for an instruction that uses a stack that cannot be touched.
#define STACK_FAULTS(offset, ...) \
        mov [rip + stack_before], rsp; RESUME_AT(2f); lea rsp, [rip + forbidden + 64]; \
        fill_registers; 1: __VA_ARGS__; UNREACHED; \
        2: EXPECT_FILLED; EXPECT_AT(SEEN(rip), 1b); EXPECT_AT(rsp, forbidden + 64); \
        EXPECT_AT(SEEN(address), forbidden + 64 + offset); mov rsp, [rip + stack_before]

main:   call catch_faults
        PROTECT(forbidden, 0)
        PROTECT(read_only, READ)
        mov dword ptr [rip + rounds], 2

again:  FAULTS(SIGSEGV, NOT_MAPPED, mov rax, [LOW(rbx)])
        EXPECT(SEEN(address), 8)
        EXPECT(SEEN(trap), 14)
        EXPECT(SEEN(error), 4)
        FAULTS(SIGSEGV, NOT_MAPPED, mov r10, [LOW(r10)])
        FAULTS(SIGSEGV, NOT_MAPPED, xchg r10, [LOW(r11)])
        EXPECT(SEEN(error), 6)
        FAULTS(SIGSEGV, NOT_MAPPED, add r11, [r10 + r11 + 2008 + seen_r10 + seen_r11])
        EXPECT(SEEN(address), 8)
        FAULTS(SIGSEGV, NOT_MAPPED, mov r11, gs:[LOW(r10)])
        FAULTS(SIGSEGV, NOT_MAPPED, mov rcx, fs:[8])
        FAULTS(SIGSEGV, NOT_MAPPED, push qword ptr [LOW(r11)])
        FAULTS(SIGSEGV, NOT_MAPPED, pop qword ptr [LOW(r10)])
        FAULTS(SIGSEGV, NOT_MAPPED, jmp [LOW(r10)])
        FAULTS(SIGSEGV, NOT_MAPPED, call [LOW(r11)])
        FAULTS(SIGSEGV, NOT_ALLOWED, call [rip + forbidden])
        FAULTS(SIGSEGV, NOT_ALLOWED, mov r10, [rip + forbidden + 3])
        EXPECT_AT(SEEN(address), forbidden + 3)
        FAULTS(SIGSEGV, NOT_ALLOWED, add [rip + read_only], r11)
        FAULTS(SIGSEGV, NOT_ALLOWED, mov byte ptr [rip + main], 0)
        EXPECT_AT(SEEN(address), main)
        FAULTS(SIGSEGV, NOT_ALLOWED, fxsave [rip + read_only])
        FAULTS(SIGSEGV, FROM_KERNEL, movaps xmm0, [rip + read_only + 1])
        FAULTS(SIGSEGV, FROM_KERNEL, movabs rax, [1 << 62])
        EXPECT(SEEN(address), 0)

        STACK_FAULTS(-8, push r10)
        STACK_FAULTS(0, pop r11)
        STACK_FAULTS(-8, call main)
        STACK_FAULTS(-8, call [rip + pointer])
        STACK_FAULTS(0, ret)
        STACK_FAULTS(0, ret 8)
        STACK_FAULTS(-8, pushfq)
        STACK_FAULTS(-8, enter 0, 0)

        FAULTS(SIGFPE, 1, div qword ptr [rip + read_only])
        EXPECT_AT(SEEN(address), 1b)
        FAULTS(SIGFPE, 1, div rcx) // the quotient is too large
        FAULTS(SIGILL, 2, ud2)
        EXPECT_AT(SEEN(address), 1b)
        FAULTS(SIGILL, 2, .byte 0x06) // push es, gone from 64-bit code
        FAULTS(SIGILL, 2, .byte 0xf0, 0x90) // lock nop
        FAULTS(SIGSEGV, FROM_KERNEL, .fill 15, 1, 0x66; nop) // too long
        FAULTS(SIGSEGV, FROM_KERNEL, hlt)
        FAULTS(SIGSEGV, FROM_KERNEL, cli)
        FAULTS(SIGSEGV, FROM_KERNEL, in al, dx)
        FAULTS(SIGSEGV, FROM_KERNEL, mov rax, cr0)
        FAULTS(SIGSEGV, FROM_KERNEL, int 0x21)
        FAULTS(SIGSEGV, FROM_KERNEL, xgetbv) // there is no such register

        // A breakpoint is a trap: it completes, and the signal comes after it.
        RESUME_AT(2f)
        fill_registers
        int3
1:      UNREACHED
2:      EXPECT_FILLED
        EXPECT(SEEN(signal), SIGTRAP)
        EXPECT_AT(SEEN(rip), 1b)

        // In the middle of a loop's later round, with work done since the last branch.
        RESUME_AT(2f)
        lea r10, [rip + forbidden - 40]
        xor r11d, r11d
1:      inc r11
        call nothing
        mov rax, [r10]
        add r10, 8
        jmp 1b
2:      EXPECT(r11, 6)
        EXPECT_AT(r10, forbidden)

        dec dword ptr [rip + rounds]
        jnz again

        // What a handler puts in the context is what the program gets.
        mov edi, SIGSEGV
        lea rsi, [rip + repair]
        call catch_signal
        xor r10d, r10d
        mov rbx, [r10]
        EXPECT_IF(c)
        EXPECT_AT(rbx, main)
        EXPECT(r11, 55)
        jmp pass

repair: lea rax, [rip + pointer]
        mov [rdx + 40 + 8 * seen_r10], rax
        mov qword ptr [rdx + 40 + 8 * seen_r11], 55
        or byte ptr [rdx + 40 + 8 * seen_flags], 1
nothing:
        ret

        .data
pointer: .quad main
        .bss
stack_before: .skip 8
rounds: .skip 8
        .balign PAGE
read_only: .skip PAGE
forbidden: .skip PAGE
