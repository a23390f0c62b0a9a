// FS and GS, both of which a translator is tempted to take for itself.
#include "runtime.inc"

#define SET_GS 0x1001
#define SET_FS 0x1002
#define GET_FS 0x1003
#define GET_GS 0x1004
#define USER_DATA 0x2b
#define ARCH_PRCTL(request, label) \
        mov edi, request; lea rsi, [rip + label]; SYSCALL(arch_prctl); EXPECT(rax, 0)

        .macro exercise segment, set, get, block, first
        // With no base, the prefix changes nothing.
        lea rbx, [rip + \block]
        EXPECT(qword ptr \segment:[rbx], \first)
        EXPECT(qword ptr \segment:[rip + \block], \first)

        ARCH_PRCTL(\set, \block)
        ARCH_PRCTL(\get, cell)
        EXPECT([rip + cell], rbx)
        EXPECT(qword ptr \segment:[0], \first)
        EXPECT(qword ptr \segment:[-8], \first - 1)
        movabs rax, \segment:[8]
        EXPECT(rax, \first + 1)
        mov r10d, 8
        mov r11d, 1
        mov r10, \segment:[r10 + r11 * 8]
        EXPECT(r10, \first + 2)
        add \segment:[r11 * 8 + 24], r11
        lock xadd \segment:[32], r11
        EXPECT(qword ptr [rbx + 32], 2)
        lea rax, \segment:[r11 + 4] // takes no base
        EXPECT(rax, 5)
        movabs rcx, 0x500000010
        EXPECT(qword ptr \segment:[ecx], \first + 2)
        mov ah, \segment:[8]
        EXPECT(ah, \first + 1)
        push qword ptr \segment:[0]
        pop qword ptr \segment:[32]
        EXPECT(qword ptr [rbx + 32], \first)
        vmovdqu xmm0, \segment:[8]
        vpextrq rax, xmm0, 1
        EXPECT(rax, \first + 2)

        mov r13d, 4
        mov r12d, 6
        imul r10, \segment:[r13 + r12 * 2], 3
        EXPECT(r10, 3 * (\first + 2))
        mov r11d, 8
        movzx r11d, word ptr \segment:[r11d]
        EXPECT(r11, \first + 1)
        vpshufd xmm9, \segment:[r13 + 4], 2
        vmovd eax, xmm9
        EXPECT(eax, \first + 2)

        // A fault shows every register as it was.
        RESUME_AT(2f)
        fill_registers
1:      add \segment:[rax * 8 - 0x70000000], r10
        UNREACHED
2:      EXPECT_FILLED
        EXPECT_AT(SEEN(rip), 1b)
        lea rbx, [rip + \block]

        // No flag or register changes in working out the address.
        fill_registers
        stc
        mov qword ptr \segment:[rax + 1000 + seen_rax + 32], 9
        EXPECT_IF(c)
        EXPECT_FILLED
        EXPECT(qword ptr [rip + \block + 32], 9)

        // Implicit operands.
        mov esi, 8
        lea rdi, [rip + cell]
        mov ecx, 2
        rep movs dword ptr es:[rdi], dword ptr \segment:[rsi]
        EXPECT(rsi, 16)
        EXPECT(qword ptr [rip + cell], \first + 1)
        lods rax, qword ptr \segment:[rsi]
        EXPECT(rax, \first + 2)
        mov ebx, 3
        mov al, 5
        xlat byte ptr \segment:[rbx]
        EXPECT(al, \first + 1)

        // Branch targets.
        call \segment:[24]
        EXPECT(eax, 99)
        lea rax, [rip + 1f]
        mov \segment:[32], rax
        mov r10d, 32
        jmp \segment:[r10]
        UNREACHED
1:
        .endm

        .macro load_selectors segment, set, block, first
        mov eax, \segment
        EXPECT(eax, 0)
        // Loading a selector loads its base, which is 0.
        mov r10d, USER_DATA
        mov \segment, r10d
        mov r11d, \segment
        EXPECT(r11d, USER_DATA)
        lea rbx, [rip + \block]
        EXPECT(qword ptr \segment:[rbx], \first)
        push \segment
        EXPECT(word ptr [rsp], USER_DATA)
        ARCH_PRCTL(\set, \block)
        mov word ptr [rip + cell], \segment
        EXPECT(word ptr [rip + cell], 0)
        pop \segment
        call answer
        EXPECT(qword ptr \segment:[rbx], \first)
        // One that is not in the table faults.
        RESUME_AT(2f)
        mov eax, 0x1233
1:      mov \segment, eax
        UNREACHED
2:      EXPECT_AT(SEEN(rip), 1b)
        EXPECT(SEEN(signal), SIGSEGV)
        .endm

main:   call catch_faults
        exercise fs, SET_FS, GET_FS, fs_block, 10
        exercise gs, SET_GS, GET_GS, gs_block, 20

        // Both bases outlive a signal.
        RESUME_AT(1f)
        ud2
1:      EXPECT(qword ptr fs:[0], 10)
        EXPECT(qword ptr gs:[0], 20)

        load_selectors fs, SET_FS, fs_block, 10
        load_selectors gs, SET_GS, gs_block, 20

        mov eax, cs
        EXPECT(eax, 0x33)
        mov eax, ss
        EXPECT(eax, USER_DATA)
        mov ds, eax
        mov es, eax
        mov ebx, ds
        EXPECT(ebx, USER_DATA)
        EXPECT(qword ptr es:[rip + gs_block], 20)
        jmp pass

answer: mov eax, 99
        ret

        .data
        .quad 9
fs_block: .quad 10, 11, 12, answer, 0
        .quad 19
gs_block: .quad 20, 21, 22, answer, 0
cell:   .quad 0
