// x87, MMX, SSE and AVX state, which must outlive every trip through the engine.
#include "runtime.inc"

#define ROUND_UP_X87 0x0b7f
#define ROUND_DOWN_SSE 0x3f80

// A system call, emulated instructions, new code and a signal.
disturb:
        mov edi, -1
        SYSCALL(close)
        xor eax, eax
        cpuid
        rdtsc
        RESUME_AT(1f)
        ud2
1:      ret

main:   call catch_faults
        fnstcw [rip + cell]
        EXPECT(word ptr [rip + cell], 0x037f)
        stmxcsr [rip + cell]
        EXPECT(dword ptr [rip + cell], 0x1f80)

        // A full x87 stack, and both rounding modes.
        mov word ptr [rip + cell], ROUND_UP_X87
        fldcw [rip + cell]
        mov dword ptr [rip + cell], ROUND_DOWN_SSE
        ldmxcsr [rip + cell]
        .rept 7
        fld1
        .endr
        fldpi
        call disturb
        .rept 7
        faddp
        .endr
        lea r10, [rip + cell]
        fist dword ptr [r10]
        EXPECT(dword ptr [r10], 11)
        fst qword ptr [r10]
        cvtsd2si r11, [r10]
        EXPECT(r11, 10)
        fldz
        fcomip st, st(1)
        EXPECT_IF(b)
        fld1
        fcmovb st, st(1)
        fucompp
        fnstsw ax
        sahf
        EXPECT_IF(e)

        // The saved environment names the program's own instruction, as position tricks expect.
        // An unmasked exception is left pending. Without one, AMD's `xsave` does not keep that
        // address, so it would be lost whenever Linux stops the thread, as at each single step.
        mov word ptr [rip + area], 0x37b
        fldcw [rip + area]
        fld1
        fldz
last_x87:
        fdivp
        fnstenv [rip + area]
        lea rax, [rip + last_x87]
        EXPECT([rip + area + 12], eax)
        fninit

        // MMX shares those registers.
        movabs r10, 0x0102030405060708
        movq mm2, r10
        movq mm3, mm2
        call disturb
        paddb mm3, mm2
        pshufw mm3, mm3, 0x1b
        movq r11, mm3
        emms
        EXPECT_WIDE(r11, 0x0e100a0c06080204)

        // All of every AVX register.
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        vpbroadcastd ymm\n, [rip + numbers + 4 * \n]
        .endr
        call disturb
        .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        vmovdqu [rip + area], ymm\n
        EXPECT(dword ptr [rip + area], 100 + \n)
        EXPECT(dword ptr [rip + area + 28], 100 + \n)
        .endr

        // In a gather, index 10 or 11 is a vector register.
        lea r11, [rip + numbers - 400]
        vpcmpeqd ymm1, ymm1, ymm1
        vpgatherdd ymm0, [r11 + ymm10 * 4], ymm1
        vmovd r10d, xmm0
        EXPECT(r10d, 110)
        mov r10, r11
        vpcmpeqd ymm1, ymm1, ymm1
        vpgatherdd ymm0, [r10 + ymm11 * 4 + 4], ymm1
        vmovd eax, xmm0
        EXPECT(eax, 112)

        // Saving and loading the state. The mask is in edx:eax, which must stay as it was.
        lea r10, [rip + saved]
        mov eax, 7
        xor edx, edx
        xsave [r10]
        EXPECT(eax, 7)
        vzeroall
        xrstor [rip + saved]
        vextracti128 xmm0, ymm15, 1
        vmovd eax, xmm0
        EXPECT(eax, 115)
        fxsave64 [r10]
        EXPECT(dword ptr [r10 + 160 + 16 * 3], 103)
        mov dword ptr [r10 + 160 + 16 * 3], 33
        fxrstor64 [r10]
        movd eax, xmm3
        EXPECT(eax, 33)

        // Unmasked exceptions.
        mov dword ptr [rip + cell], 0x1d80
        ldmxcsr [rip + cell]
        xorps xmm1, xmm1
        cvtsi2sd xmm0, eax
        RESUME_AT(2f)
1:      divsd xmm0, xmm1
        UNREACHED
2:      EXPECT_AT(SEEN(rip), 1b)
        EXPECT(SEEN(signal), SIGFPE)
        EXPECT(SEEN(code), 3)
        mov word ptr [rip + cell], 0x037b
        fldcw [rip + cell]
        fld1
        fldz
        RESUME_AT(2f)
        fdivp
1:      fwait // x87 reports it at its next instruction
        UNREACHED
2:      fninit
        EXPECT_AT(SEEN(rip), 1b)
        EXPECT(SEEN(code), 3)
        jmp pass

        .data
cell:   .quad 0
numbers: .long 100, 101, 102, 103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115
        .bss
        .balign 64
area:   .skip 64
saved:  .skip 1024
