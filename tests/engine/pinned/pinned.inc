// These programs use no C library and no compiler, so that no package update moves their counts.
// Each exits with 0, or with 1 when a system call that should succeed fails.
#include <asm/unistd.h>

        .intel_syntax noprefix
        .section .note.GNU-stack, "", @progbits
        .text
        .globl _start

#define SYSCALL(name) mov eax, __NR_##name; syscall
#define MUST(name) SYSCALL(name); test rax, rax; js fail
#define EXIT xor edi, edi; SYSCALL(exit_group)
#define WORK(rounds) mov ecx, rounds; 9: dec ecx; jnz 9b
#define WAIT_FOR_CHILD mov edi, -1; xor esi, esi; xor edx, edx; xor r10d, r10d; MUST(wait4)

fail:   mov edi, 1
        SYSCALL(exit_group)
