/* Copies one read of its input to its output. digest-v1.txt is its digest for the input "sample". */
    .intel_syntax noprefix
    .globl _start
_start:
    xor eax, eax /* read */
    xor edi, edi
    lea rsi, [rsp - 64]
    mov edx, 64
    syscall
    mov edx, eax
    mov eax, 1 /* write */
    mov edi, 1
    syscall
    mov eax, 60 /* exit */
    xor edi, edi
    syscall
