/* The vDSO, as one page of ELF. It is laid out by hand, since the dynamic loader reads it, and what a
 * linker makes of it would differ between builds and move every count.
 *
 * The clocks are the time-stamp counter, scaled. The page before this one holds the distance from
 * the monotonic clock to the date, once the process has asked for the date by a system call. */
#include <asm/unistd.h>

#define PAGE 4096
#define SYMBOLS 11
#define MONOTONIC_CLOCKS (1 << 1 | 1 << 4 | 1 << 6 | 1 << 7)
#define DATE_CLOCKS (1 << 0 | 1 << 5)
#define DATE_OFFSET qword ptr [rip + .Lelf - PAGE]

    .intel_syntax noprefix
    .section .rodata
    .globl vdso_image
    .balign 64
vdso_image:
.Lelf:
    .byte 0x7f, 'E', 'L', 'F', 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0
    .short 3, 62 /* ET_DYN, EM_X86_64 */
    .long 1
    .quad 0, .Lsegments - .Lelf, 0
    .long 0
    .short 64, 56, 2, 64, 0, 0
.Lsegments:
    .long 1, 5 /* PT_LOAD, to read and execute */
    .quad 0, 0, 0, PAGE, PAGE, PAGE
    .long 2, 4 /* PT_DYNAMIC */
    .quad .Ldynamic - .Lelf, .Ldynamic - .Lelf, .Ldynamic - .Lelf, .Lhash - .Ldynamic, .Lhash - .Ldynamic, 8
.Ldynamic:
    .quad 14, .Lsoname - .Lstrings
    .quad 4, .Lhash - .Lelf
    .quad 5, .Lstrings - .Lelf
    .quad 6, .Lsymbols - .Lelf
    .quad 10, .Lstrings_end - .Lstrings
    .quad 11, 24
    .quad 0x6ffffffc, .Lversions - .Lelf /* DT_VERDEF, which Go takes for granted */
    .quad 0x6ffffffd, 2
    .quad 0x6ffffff0, .Lsymbol_versions - .Lelf
    .quad 0, 0
.Lhash: /* one bucket, whose chain goes through all symbols */
    .long 1, SYMBOLS, 1, 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 0
.Lversions:
    .short 1, 1, 1, 1 /* the file's own */
    .long 0xdeebfa1, 20, 28, .Lsoname - .Lstrings, 0
    .short 1, 0, 2, 1
    .long 0x3ae75f6, 20, 0, .Lversion - .Lstrings, 0
.Lsymbol_versions:
    .short 0
    .fill SYMBOLS - 1, 2, 2

    .balign 8
.Lsymbols:
    .skip 24
    .irp name, clock_gettime, gettimeofday, time, clock_getres, getcpu
    .long .Lname_\name - .Lstrings
    .byte 0x12, 0 /* a global function */
    .short 1
    .quad .L\name - .Lelf, 0
    .long .Lname_\name + 7 - .Lstrings /* the same without the prefix, and weak */
    .byte 0x22, 0
    .short 1
    .quad .L\name - .Lelf, 0
    .endr
.Lstrings:
    .byte 0
.Lsoname:
    .asciz "linux-vdso.so.1"
.Lversion:
    .asciz "LINUX_2.6"
    .irp name, clock_gettime, gettimeofday, time, clock_getres, getcpu
.Lname_\name:
    .asciz "__vdso_\name"
    .endr
.Lstrings_end:

/* Leaves the seconds in rdx and the nanoseconds in rcx, of the monotonic clock plus rcx. */
.macro read_clock
    rdtsc
    shl rdx, 32
    or rax, rdx
    shr rax, 1 /* MODEL_TICKS_PER_NS */
    add rcx, rax
    mov rdx, rcx
    shr rdx, 9
    movabs rax, 0x44b82fa09b5a53 /* divides by a thousand million */
    mul rdx
    shr rdx, 11
    imul rax, rdx, 1000000000
    sub rcx, rax
.endm

.macro ask_kernel number
    mov eax, \number
    syscall
    ret
.endm

    .balign 64
.Lclock_gettime:
    cmp edi, 7
    ja 2f
    xor ecx, ecx
    mov eax, MONOTONIC_CLOCKS
    bt eax, edi
    jc 1f
    mov eax, DATE_CLOCKS
    bt eax, edi
    jnc 2f
    mov rcx, DATE_OFFSET
    jrcxz 2f
1:  read_clock
    mov [rsi], rdx
    mov [rsi + 8], rcx
    xor eax, eax
    ret
2:  ask_kernel __NR_clock_gettime

.Lgettimeofday:
    mov rcx, DATE_OFFSET
    jrcxz 1f
    test rdi, rdi
    jz 1f
    test rsi, rsi
    jnz 1f
    read_clock
    mov [rdi], rdx
    imul rcx, rcx, 274877907 /* divides by a thousand */
    shr rcx, 38
    mov [rdi + 8], rcx
    xor eax, eax
    ret
1:  ask_kernel __NR_gettimeofday

.Ltime:
    mov rcx, DATE_OFFSET
    jrcxz 2f
    read_clock
    mov rax, rdx
    test rdi, rdi
    jz 1f
    mov [rdi], rax
1:  ret
2:  ask_kernel __NR_time

.Lclock_getres:
    ask_kernel __NR_clock_getres

.Lgetcpu:
    rdpid rcx
    xor eax, eax
    test rdi, rdi
    jz 1f
    mov [rdi], ecx
1:  test rsi, rsi
    jz 2f
    mov [rsi], eax
2:  ret

    .org .Lelf + PAGE

    .section .note.GNU-stack, "", @progbits
