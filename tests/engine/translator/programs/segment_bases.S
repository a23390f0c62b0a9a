// needs: fsgsbase
#include "runtime.inc"

        .macro exercise segment, get, register
        lea \register, [rip + block]
        wr\segment\()base \register
        EXPECT(qword ptr \segment:[8], 2)
        rd\segment\()base rbx
        EXPECT(rbx, \register)
        rd\segment\()base \register\()d
        mov ebx, ebx
        EXPECT(\register, rbx)
        mov edi, \get
        lea rsi, [rip + block + 16]
        SYSCALL(arch_prctl)
        EXPECT_AT([rip + block + 16], block)
        mov \register, -1
        wr\segment\()base \register\()d
        rd\segment\()base \register
        EXPECT_WIDE(\register, 0xffffffff)
        // A base that is not canonical faults.
        RESUME_AT(2f)
        movabs \register, 1 << 62
1:      wr\segment\()base \register
        UNREACHED
2:      EXPECT_AT(SEEN(rip), 1b)
        EXPECT(SEEN(signal), SIGSEGV)
        .endm

main:   call catch_faults
        .irp register, r9, r10, r11
        exercise fs, 0x1003, \register
        exercise gs, 0x1004, \register
        .endr
        jmp pass

        .data
block:  .quad 1, 2, 0
