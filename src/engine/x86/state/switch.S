#include "engine/x86/state/switch.h"

#define FRAME(field) [rip + switch_frame + FRAME_##field]
#define ALIGNMENT_OR_DIRECTION 0x40400
#define TRAP_OR_RESUME 0x10100

    .intel_syntax noprefix

/* Applies `move` to each guest register but r10, r11 and rsp; r10 points to the `struct cpu`. */
.macro each_register move
    \move rax, 0
    \move rcx, 1
    \move rdx, 2
    \move rbx, 3
    \move rbp, 5
    \move rsi, 6
    \move rdi, 7
    \move r8, 8
    \move r9, 9
    \move r12, 12
    \move r13, 13
    \move r14, 14
    \move r15, 15
.endm

.macro load_register name, number
    mov \name, [r10 + 8 * \number]
.endm

.macro save_register name, number
    mov [r10 + 8 * \number], \name
.endm

    .text
    .globl switch_enter, switch_exit, switch_miss, switch_fault
    .type switch_enter, @function
switch_enter:
    push rbx
    push rbp
    push r12
    push r13
    push r14
    push r15
    mov FRAME(ENGINE_STACK), rsp
    mov r10, FRAME(CPU)
    mov eax, FRAME(COMPONENTS)
    xor edx, edx
    xrstor64 [r10 + CPU_HOST_STATE]

    mov eax, FRAME(RIGHTS)
    test eax, eax
    jz 5f
    xor ecx, ecx
    wrpkru
5:    cmp byte ptr FRAME(SEGMENTS), 0
    je 1f
    mov fs, word ptr [r10 + CPU_FS_SELECTOR]
    mov gs, word ptr [r10 + CPU_GS_SELECTOR]
    mov rax, [r10 + CPU_GS_BASE]
    wrgsbase rax
1:  mov rax, [r10 + CPU_FS_BASE]
    wrfsbase rax
    mov rax, [r10 + CPU_FLAGS]
    and eax, ~TRAP_OR_RESUME
    push rax
    popfq
    each_register load_register
    load_register rsp, 4
    mov r11, FRAME(COUNTER)
    mov r10, FRAME(SCRATCH)
    mov byte ptr FRAME(RUNNING), 1
    jmp FRAME(CODE)

switch_fault:
    mov byte ptr FRAME(LEFT_BY), LEFT_BY_FAULT
    jmp 2f
switch_miss:
    mov byte ptr FRAME(LEFT_BY), LEFT_BY_MISS
    jmp 2f
switch_exit:
    mov byte ptr FRAME(LEFT_BY), LEFT_BY_EXIT
2:  mov byte ptr FRAME(RUNNING), 0
    mov FRAME(SCRATCH), r10
    mov FRAME(COUNTER), r11
    mov r10, FRAME(CPU)
    each_register save_register
    save_register rsp, 4
    mov rsp, FRAME(ENGINE_STACK)
    pushfq
    pop rax
    mov [r10 + CPU_FLAGS], rax
    test eax, ALIGNMENT_OR_DIRECTION
    jz 3f
    push 0
    popfq
3:  mov eax, FRAME(COMPONENTS)
    xor edx, edx
    xsaveopt64 [r10 + CPU_HOST_STATE]

    cmp dword ptr FRAME(RIGHTS), 0
    je 6f
    xor eax, eax
    xor ecx, ecx
    wrpkru
6:    cmp byte ptr FRAME(SEGMENTS), 0
    je 4f
    mov word ptr [r10 + CPU_FS_SELECTOR], fs
    mov word ptr [r10 + CPU_GS_SELECTOR], gs
    rdfsbase rax
    mov [r10 + CPU_FS_BASE], rax
    rdgsbase rax
    mov [r10 + CPU_GS_BASE], rax
    mov fs, edx
    mov gs, edx
    mov rax, FRAME(TABLE)
    wrgsbase rax
4:  mov rax, FRAME(ENGINE_FS)
    wrfsbase rax
    pop r15
    pop r14
    pop r13
    pop r12
    pop rbp
    pop rbx
    ret
    .size switch_enter, . - switch_enter

    .globl switch_estimates
    .type switch_estimates, @function
switch_estimates:
    mov FRAME(SCRATCH), rsp
    mov rsp, FRAME(ENGINE_STACK)
    .irp name, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    push \name
    .endr
    lahf                /* much faster than `pushf` and `popf` */
    seto al
    push rax
    push rax            /* aligns the stack */
    call estimates_serve
    pop rax
    pop rax
    add al, 127
    sahf
    .irp name, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop \name
    .endr
    mov rsp, FRAME(SCRATCH)
    jmp r10
    .size switch_estimates, . - switch_estimates

    .section .note.GNU-stack, "", @progbits
