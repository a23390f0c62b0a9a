// String instructions. One with `rep` counts once, however many times it goes round.
#include "runtime.inc"

main:   call catch_faults
        lea rdi, [rip + first]
        mov ecx, 100
        mov al, 'a'
        rep stosb
        EXPECT(rcx, 0)
        EXPECT_AT(rdi, first + 100)
        rep stosb // no times
        EXPECT_AT(rdi, first + 100)

        lea rsi, [rip + first]
        lea rdi, [rip + second]
        mov ecx, 10
        rep movsq
        movsd
        movsw
        movsb
        lea rsi, [rip + first]
        lea rdi, [rip + second]
        mov ecx, 200
        repe cmpsb
        EXPECT_IF(a)
        EXPECT(rcx, 200 - 88)
        lea rdi, [rip + first]
        mov rcx, -1
        xor eax, eax
        repne scasb
        EXPECT(rcx, -102)

        // Backwards, and with the direction set across a call and a system call.
        std
        call nothing
        mov edi, -1
        SYSCALL(close)
        lea rsi, [rip + digits + 3]
        lea rdi, [rip + second + 3]
        mov ecx, 4
        rep movsb
        cld
        EXPECT_AT(rdi, second - 1)
        lea rsi, [rip + second]
        lodsd
        EXPECT(eax, 0x33323130)

        // A copy onto itself repeats its first byte.
        lea rsi, [rip + second]
        lea rdi, [rsi + 1]
        mov ecx, 70
        rep movsb
        EXPECT(byte ptr [rip + second + 70], '0')
        lea rsi, [rip + digits]
        mov ecx, 3
        rep lodsb
        EXPECT(al, '2')
        lea rbx, [rip + digits]
        mov al, 7
        xlatb
        EXPECT(al, '7')
        lea rdi, [rip + second]
        pcmpeqb xmm0, xmm0
        maskmovdqu xmm0, xmm0
        sfence
        EXPECT(qword ptr [rip + second + 8], -1)

        // A fault half way shows how far it got, and the instruction can go on from there.
        PROTECT(guard, READ)
        RESUME_AT(2f)
        lea rdi, [rip + guard - 5]
        mov ecx, 12
        mov al, 1
1:      rep stosb
        UNREACHED
2:      EXPECT_AT(SEEN(rip), 1b)
        EXPECT_AT(SEEN(address), guard)
        EXPECT_AT(rdi, guard)
        EXPECT(rcx, 7)

        mov edi, SIGSEGV
        lea rsi, [rip + unprotect]
        call catch_signal
        lea rdi, [rip + guard - 5]
        mov ecx, 12
        mov al, 2
        rep stosb
        EXPECT(byte ptr [rip + guard + 6], 2)
        EXPECT(byte ptr [rip + guard + 7], 0)
        jmp pass

unprotect:
        PROTECT(guard, READ | WRITE)
nothing:
        ret

        .data
digits: .ascii "0123456789"
        .bss
first:  .skip 256
second: .skip 256
        .balign PAGE
        .skip PAGE
guard:  .skip PAGE
