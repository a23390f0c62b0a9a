// Operands that depend on where the instruction is.
#include "runtime.inc"

main:   // An immediate of each size follows the displacement.
        mov byte ptr [rip + cell], 0x11
        mov word ptr [rip + cell + 1], 0x2233
        mov dword ptr [rip + cell + 3], 0x44556677
        mov rbx, [rip + cell]
        EXPECT_WIDE(rbx, 0x44556677223311)
        mov qword ptr [rip + cell], -3
        imul r10, [rip + cell], 1000
        imul r11d, [rip + cell], 5
        EXPECT(r10, -3000)
        EXPECT(r11d, -15)
        test byte ptr [rip + cell], 2
        EXPECT_IF(z)
        lock btc qword ptr [rip + cell], 1
        shl qword ptr [rip + cell], 4
        EXPECT(qword ptr [rip + cell], -16)

        // With a high-byte register, which no REX prefix may accompany.
        mov ah, [rip + cell]
        mov [rip + cell + 8], ah
        xchg bh, [rip + cell + 8]
        movzx ecx, bh
        EXPECT(ecx, 0xf0)

        // With each register, while all the others are live.
        fill_registers
        .irp name, rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rsp
        mov [rip + cell], \name
        add \name, [rip + cell]
        xchg \name, [rip + cell]
        .endr
        push qword ptr [rip + cell]
        pop qword ptr [rip + cell + 8]
        andn r10, r11, [rip + zero]
        shlx r11, [rip + zero], r10
        sub r10, 1000 + seen_r10
        sub r11, 1000 + seen_r11
        prefetcht0 [rip + cell]
        nop dword ptr [rip + 0x7ffffff0]
        clflush [rip + cell]
        EXPECT_FILLED

        // With implicit registers.
        mov qword ptr [rip + cell], 7
        mov eax, 6
        mul qword ptr [rip + cell]
        inc eax
        div qword ptr [rip + cell]
        EXPECT(rdx, 1)
        mov rdx, rax
        mulx rcx, rbx, [rip + cell]
        EXPECT(rbx, 42)
        mov rax, [rip + cell]
        mov rdx, [rip + cell + 8]
        lock cmpxchg16b [rip + cell]
        EXPECT(qword ptr [rip + cell], 42)

        // REX.B does not turn the form into one based on r13, nor does VEX.B.
        mov r13, -1
        .byte 0x49, 0x8b, 0x05
        .long cell - 1f
1:      EXPECT(rax, 42)
        .byte 0xc4, 0xc1, 0x79, 0x6e, 0x05 // vmovd xmm0
        .long cell - 1f
1:      vmovd eax, xmm0
        EXPECT(eax, 42)

        // Vector and x87 forms.
        pshufd xmm1, [rip + lanes], 0x1b
        vpblendvb xmm2, xmm1, [rip + lanes], xmm1
        pextrd [rip + cell], xmm2, 1
        EXPECT(dword ptr [rip + cell], 3)
        vpermq ymm3, [rip + lanes], 0xff
        vmovd eax, xmm3
        EXPECT(eax, 7)
        fild dword ptr [rip + lanes + 8]
        fimul dword ptr [rip + lanes + 12]
        fistp qword ptr [rip + cell]
        EXPECT(qword ptr [rip + cell], 12)

        // Addresses: as far as a displacement reaches, and cut to 32 and 16 bits.
        lea rbx, [rip + 0x7fffffff]
1:      sub rbx, 0x7fffffff
        EXPECT_AT(rbx, 1b)
        lea rbx, [rip - 0x80000000]
1:      sub rbx, -0x80000000
        EXPECT_AT(rbx, 1b)
        lea rax, [rip + cell]
        lea ebx, [rip + cell]
        mov eax, eax
        EXPECT(rbx, rax)
        lea rbx, [eip + cell]
        EXPECT(rbx, rax)
        mov rbx, -1
        lea bx, [rip + cell]
        or rax, -0x10000
        EXPECT(rbx, rax)

        // A 64-bit absolute address.
        movabs eax, [lanes]
        EXPECT(eax, 1)
        movabs [cell], al
        EXPECT(byte ptr [rip + cell], 1)

        // Code is data too, and reads as it was written.
        call 1f
1:      pop rbx
        EXPECT_AT(rbx, 1b)
        EXPECT(byte ptr [rbx], 0x5b)
        EXPECT(byte ptr [rip + 1b - 5], 0xe8)

        call [rip + pointers]
        EXPECT(eax, 99)
        jmp [rip + pointers + 8]
        UNREACHED

answer: mov eax, 99
        ret

        .data
        .balign 32
lanes:  .long 1, 2, 3, 4, 5, 6, 7, 8
cell:   .quad 0, 0
zero:   .quad 0
pointers: .quad answer, pass
