/* void stack_switch(void **save, void *resume): see stack_switch.h. */
    .intel_syntax noprefix
    .text
    .globl stack_switch
    .type stack_switch, @function
stack_switch:
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    mov [rdi], rsp
    mov rsp, rsi
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
    ret
    .size stack_switch, . - stack_switch

    .section .note.GNU-stack, "", @progbits
