// For the assembly programs. Each defines `main`, checks itself, and ends with `jmp pass`. They are
// position independent, so that they can be linked both low and high.
#include <asm/unistd.h>

        .intel_syntax noprefix
        .section .note.GNU-stack, "", @progbits
        .text
        .globl main

// These print the line and exit with 1 on failure. EXPECT changes the flags; EXPECT_IF does not.
#define EXPECT_IF(condition) j##condition 9999f; mov edi, __LINE__; jmp fail; 9999:
#define EXPECT(left, right) cmp left, right; EXPECT_IF(e)
#define UNREACHED mov edi, __LINE__; jmp fail
// These also change rax.
#define EXPECT_WIDE(left, constant) movabs rax, constant; EXPECT(left, rax)
#define EXPECT_AT(left, label) lea rax, [rip + label]; EXPECT(left, rax)

#define SYSCALL(name) mov eax, __NR_##name; syscall

#define PAGE 4096
#define READ 1
#define WRITE 2
#define EXECUTE 4
// Changes the registers of a system call.
#define PROTECT(label, protection) \
        lea rdi, [rip + label]; mov esi, PAGE; mov edx, protection; SYSCALL(mprotect); EXPECT(rax, 0)

#define SIGILL 4
#define SIGTRAP 5
#define SIGBUS 7
#define SIGFPE 8
#define SIGSEGV 11

// After `call catch_faults`, a fault is recorded in `seen`, and the program goes on at the last
// RESUME_AT with all else as it was.
#define RESUME_AT(label) push rax; lea rax, [rip + label]; mov [rip + resume_address], rax; pop rax
#define SEEN(name) qword ptr [rip + seen + 8 * seen_##name]
        .set slot, 0
        .irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, \
                rip, flags, segments, error, trap, mask, cr2, signal, code, address
        .set seen_\name, slot
        .set slot, slot + 1
        .endr

// Gives each register but rsp a value of its own, and leaves the flags.
        .macro fill_registers
        .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        mov \name, -1000 - seen_\name
        .endr
        .endm

#define EXPECT_FILLED expect_filled __LINE__
        .macro expect_filled line
        .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
        cmp \name, -1000 - seen_\name
        jne 9998f
        .endr
        jmp 9999f
9998:   mov edi, \line
        jmp fail
9999:
        .endm
