// r10 and r11, which a translator is tempted to take for itself, in every role.
#include "runtime.inc"

        .macro exercise a, b
        // As operands of every width, beside each other.
        movabs \a, 0x1122334455667788
        mov \b, \a
        mov \b\()b, 0xaa
        mov \a\()w, \b\()w
        xchg \a, \b
        EXPECT_WIDE(\a, 0x11223344556677aa)
        mov \b\()d, \b\()d
        EXPECT(\b, 0x556677aa)
        bswap \a
        movsx \b, \a\()b
        EXPECT(\b, 0x11)
        // As base, index, both, and the destination of their own address.
        lea \a, [rip + words]
        mov \b, 2
        EXPECT(qword ptr [\a + \b * 8], 30)
        mov [\a + \b * 8 + 16], \b
        EXPECT(qword ptr [rip + words + 32], 2)
        mov \b, [\a + \b * 4]
        EXPECT(\b, 20)
        mov \a, [\a]
        lea \a, [\a + \a * 4]
        lea \b\()d, [\a\()d + \b\()d * 2 + 1]
        EXPECT(\b, 91)
        // Written only sometimes, or along with something else.
        cmp \a, \a
        cmovne \b, \a
        EXPECT(\b, 91)
        cmove \b, \a
        setne \a\()b
        xadd \a, \b
        EXPECT(\a, 50)
        EXPECT(\b, 0)
        mov eax, 1
        lock cmpxchg [rip + words], \a
        EXPECT(rax, 10)
        mov \b, 7
        mul \b
        div \a
        EXPECT(rdx, 20)
        mov cl, 4
        shld \a, \b, cl
        EXPECT(\a, 800)
        // In the fields of VEX.
        mov edx, 3
        mulx \a, \b, \a
        EXPECT(\b, 2400)
        EXPECT(\a, 0)
        inc \a
        shlx rax, \b, \a
        andn \a, \b, rax
        EXPECT(\a, 4800 & ~2400)
        blsr \b, \b
        EXPECT(\b, 2400 & 2399)
        vmovq xmm10, \b
        vpinsrq xmm11, xmm10, \a, 1
        vpextrq \b, xmm11, 1
        EXPECT(\a, \b)
        // On the stack, and as the stack.
        push \a
        lea \a, [rip + words + 32]
        pop qword ptr [\a]
        push qword ptr [\a]
        pop \a
        EXPECT(\a, \b)
        lea \a, [rip + stack_top]
        xchg rsp, \a
        call nothing
        mov rsp, \a
        // As the target of a branch, which must leave them as they were.
        lea \a, [rip + nothing]
        mov \b, 77
        call \a
        EXPECT_AT(\a, nothing)
        lea \a, [rip + 1f]
        jmp \a
        UNREACHED
1:      EXPECT_AT(\a, 1b)
        EXPECT(\b, 77)
        lea \a, [rip + targets]
        mov \b, 1
        call [\a + \b * 8]
        EXPECT(\b, 2)
        lea rax, [rip + 2f]
        mov [\a + \b * 8], rax
        jmp [\a + \b * 8]
        UNREACHED
2:      EXPECT_AT(\a, targets)
        // As the counter of a loop that calls.
        xor \a\()d, \a\()d
        mov \b, 50
3:      add \a, \b
        call nothing
        dec \b
        jnz 3b
        EXPECT(\a, 1275)
        .endm

main:   lea rax, [rip + add_one_to_r11]
        mov [rip + targets + 8], rax
        exercise r10, r11
        lea rax, [rip + add_one_to_r10]
        mov [rip + targets + 8], rax
        exercise r11, r10

        // Every register is live across each kind of branch.
        lea rax, [rip + nothing]
        mov [rip + targets], rax
        fill_registers
        call nothing
        call [rip + targets]
        jmp 1f
1:      EXPECT_FILLED

        // Instructions that use most of the other registers implicitly.
        lea r10, [rip + pair]
        mov r11, 16
        xor eax, eax
        xor edx, edx
        mov ebx, 5
        mov ecx, 6
        lock cmpxchg16b [r10 + r11 - 16]
        EXPECT_IF(z)
        EXPECT(qword ptr [r10 + 8], 6)
        mov eax, 16
        mov edx, 16
        movdqu xmm0, [r10]
        pcmpestri xmm0, [r10 + r11 - 16], 0x08
        EXPECT(ecx, 0)

        // A system call reads r10 and keeps it; it sets rcx to the return address, r11 to the flags.
        xor edi, edi
        xor esi, esi
        lea rdx, [rip + words + 32]
        mov r10, 8
        stc
        SYSCALL(rt_sigprocmask)
2:      EXPECT_IF(c)
        EXPECT(rax, 0)
        EXPECT(r10, 8)
        EXPECT_AT(rcx, 2b)
        and r11d, 0x203
        EXPECT(r11, 0x203)
        mov r10, 9
        SYSCALL(rt_sigprocmask)
        EXPECT(rax, -22)
        jmp pass

nothing:
        ret
add_one_to_r10:
        inc r10
        ret
add_one_to_r11:
        inc r11
        ret

        .data
        .balign 16
words:  .quad 10, 20, 30, 40, 0, 0
pair:   .quad 0, 0
targets: .quad 0, 0, 0
        .skip 64
stack_top:
