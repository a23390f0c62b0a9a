// Unusual control flow and unusual encodings.
#include "runtime.inc"

main:   // `loop` and its kin, on rcx and on ecx.
        mov ecx, 10
        xor eax, eax
1:      inc eax
        cmp eax, 4
        loopne 1b
        EXPECT(rcx, 6)
1:      cmp eax, eax
        loope 1b
        EXPECT(rcx, 0)
        jrcxz 1f
        UNREACHED
1:      movabs rcx, 1 << 32
        jrcxz 2f
        jecxz 1f
2:      UNREACHED
1:      add rcx, 3
        xor eax, eax
1:      inc eax
        addr32 loop 1b
        EXPECT(eax, 3)
        mov ecx, 2
        loop 1f // forwards
        UNREACHED
1:      mov ecx, 30
        loop .

        // Each condition, short and near, under each setting of the flags that it reads.
        xor ebx, ebx
2:      mov eax, ebx
        mov edx, 0x8c5
        pdep eax, eax, edx
        .irp condition, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
        push rax
        popfq
        set\condition cl
        mov dx, 0x0101
        j\condition 1f
        mov dl, 0
1:      {disp32} j\condition 1f
        mov dh, 0
1:      mov ch, cl
        EXPECT(cx, dx)
        .endr
        inc ebx
        cmp ebx, 32
        jne 2b

        // Prefixes that change nothing.
        xor eax, eax
        .byte 0x3e
        jnz 2f
        .byte 0x2e
        jz 1f
2:      UNREACHED
1:      bnd call with_bnd
        bnd jmp 1f
1:      lea rax, [rip + 1f]
        notrack jmp rax
1:      endbr64
        addr32 call with_bnd
        .byte 0x66, 0x66, 0x48 // as in a call of __tls_get_addr
        call with_bnd
        mov eax, 5
        rdsspq rax // without a shadow stack, a nop
        EXPECT(eax, 5)
        // A REX prefix counts only if it comes last.
        mov edx, 1
        mov r10d, 1
        .byte 0x41, 0x3e, 0xff, 0xc2 // inc edx
        .byte 0x48, 0x41, 0xff, 0xc2 // inc r10d
        EXPECT(edx, 2)
        EXPECT(r10d, 2)
        mov r8d, 8
        .byte 0x41, 0x90 // xchg r8d, eax, and no nop
        EXPECT(eax, 8)
        // The longest instruction, where there is no room for one more prefix.
        .fill 4, 1, 0x3e
        add qword ptr [rip + cell], 0x12345678
        .fill 8, 1, 0x3e
        mov r11, [rip + cell]
        EXPECT(r11, 0x12345678)

        // Instructions inside instructions.
        xor eax, eax
        .byte 0xeb, 0xff, 0xc0 // a jump into itself, which finds `inc eax`
        EXPECT(eax, 1)
        call overlapping
        EXPECT(eax, 0xc3c0ffc0)
        xor eax, eax
        call overlapping + 2
        EXPECT(eax, 1)
        jmp 1f + 1 // past the prefix, as glibc does
1:      lock inc dword ptr [rip + cell]

        // Entering one stretch of code at each of its instructions.
        xor ebx, ebx
        xor eax, eax
1:      lea rdx, [rip + slide]
        lea rdx, [rdx + rbx * 2]
        call rdx
        add ebx, 7
        cmp ebx, 600
        jb 1b
        EXPECT(eax, 86 * 600 - 7 * 85 * 86 / 2)

        // What follows a branch that is always taken need not be code.
        xor eax, eax
        jz 1f
        .byte 0x06, 0x0f, 0xff, 0xc4, 0xff
1:      call 1f
        .asciz "text after a call"
1:      pop rax
        EXPECT(byte ptr [rax], 't')

        // An instruction across two pages, cut at each of its bytes.
        .irp cut, 1, 2, 3, 4, 5, 6, 7, 8, 9
        call straddling_\cut
        EXPECT_WIDE(r10, 0x0102030405060708)
        .endr

        // The last bytes before a page that is not there.
        PROTECT(hole, 0)
        call before_hole
        xor eax, eax
        call at_hole
        jmp pass

with_bnd:
        bnd ret
overlapping:
        mov eax, 0xc3c0ffc0
        ret
slide:  .rept 600
        inc eax
        .endr
        ret

        .irp cut, 1, 2, 3, 4, 5, 6, 7, 8, 9
        .balign PAGE
        .skip PAGE - \cut
straddling_\cut:
        movabs r10, 0x0102030405060708
        ret
        .endr

        .balign PAGE
        .skip PAGE - 3
before_hole:
        ret
at_hole:
        jz before_hole
hole:   .skip PAGE

        .data
cell:   .quad 0
