// needs: avx512f avx512bw avx512vl avx512dq avx512cd
// options: --cpu v4
#include "runtime.inc"

main:   call catch_faults
        .irp n, 0, 10, 11, 15, 16, 26, 27, 31
        mov r10d, \n + 1
        vpbroadcastd zmm\n, r10d
        .endr
        mov r11d, 0x8001
        kmovw k1, r11d
        knotw k7, k1

        // The state outlives a system call and a signal.
        mov edi, -1
        SYSCALL(close)
        RESUME_AT(1f)
        ud2
1:      .irp n, 0, 10, 11, 15, 16, 26, 27, 31
        vmovdqu32 [rip + area], zmm\n
        EXPECT(dword ptr [rip + area + 60], \n + 1)
        .endr
        kmovw r10d, k7
        EXPECT(r10d, 0x7ffe)

        // A one-byte displacement is scaled by the operand's size.
        lea r10, [rip + numbers]
        mov r11d, 1
        vmovdqu32 zmm1, [r10 + 64]
        vpaddd zmm2, zmm1, dword ptr [r10 + r11 * 4 + 8]{1to16}
        vpaddd zmm2{k1}{z}, zmm2, [rip + numbers]
        vpternlogd zmm2, zmm2, [rip + numbers], 0xf0
        vmovdqu32 [rip + area], zmm2
        EXPECT(dword ptr [rip + area], 16 + 3)
        EXPECT(dword ptr [rip + area + 4], 0)
        EXPECT(dword ptr [rip + area + 60], 31 + 3 + 15)

        // Gather and scatter, with indexes whose numbers look like those of r10 and r11.
        kxnorw k2, k2, k2
        vpgatherdd zmm3{k2}, [r10 + zmm26 * 4]
        lea r11, [rip + area]
        kxnorw k2, k2, k2
        vpscatterdd [r11 + zmm10 * 4]{k2}, zmm3
        EXPECT(dword ptr [rip + area + 44], 27)
        vpcompressd [r11]{k1}, zmm1
        EXPECT(dword ptr [r11 + 4], 31)
        vcvtusi2sd xmm20, xmm20, dword ptr [r11 + 4]
        vcvtsd2usi r10, xmm20, {rd-sae}
        EXPECT(r10, 31)
        kortestw k1, k7
        EXPECT_IF(c)

        // Lanes that are masked off do not fault.
        PROTECT(guard, 0)
        kshiftrw k3, k7, 14
        vmovdqu32 zmm4{k3}{z}, [rip + guard - 4]
        RESUME_AT(2f)
1:      vmovdqu32 zmm4{k1}{z}, [rip + guard - 4]
        UNREACHED
2:      EXPECT_AT(SEEN(rip), 1b)
        jmp pass

        .data
numbers: .set n, 0
        .rept 32
        .long n
        .set n, n + 1
        .endr
        .bss
area:   .skip 128
        .balign PAGE
guard:  .skip PAGE
