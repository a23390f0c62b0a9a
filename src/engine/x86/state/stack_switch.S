/* Implements cpu/stack_switch.h. */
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

    .globl stack_prepare
    .type stack_prepare, @function
stack_prepare:
    mov qword ptr [rdi - 8], 0  /* `entry` does not return */
    mov [rdi - 16], rsi
    lea rax, [rdi - 16 - 6 * 8] /* the registers that `stack_switch` pops */
    ret
    .size stack_prepare, . - stack_prepare

    .section .note.GNU-stack, "", @progbits
