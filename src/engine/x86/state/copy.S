/* bool guest_copy(void *to, const void *from, size_t size)
 * A fault between the first label and `guest_copy_failed` resumes there. */
    .intel_syntax noprefix
    .text
    .globl guest_copy, guest_copy_failed
    .type guest_copy, @function
guest_copy:
    cmp rdx, 128            /* `rep movsb` is slow to start */
    ja 4f
    jmp 2f
1:  mov rax, [rsi]
    mov [rdi], rax
    add rsi, 8
    add rdi, 8
2:  sub rdx, 8
    jae 1b
    add rdx, 8
    jz 5f
3:  movzx eax, byte ptr [rsi]
    mov [rdi], al
    inc rsi
    inc rdi
    dec rdx
    jnz 3b
    jmp 5f
4:  mov rcx, rdx
    rep movsb
5:  mov eax, 1
    ret
guest_copy_failed:
    xor eax, eax
    ret
    .size guest_copy, . - guest_copy

    .section .note.GNU-stack, "", @progbits
