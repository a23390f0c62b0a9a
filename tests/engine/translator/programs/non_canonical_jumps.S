// A target that is not canonical faults at the branch itself, even if its low bits are code.
#include "runtime.inc"

main:   call catch_faults
        .irp high_bits, 1 << 56, 1 << 61, 1 << 63
        RESUME_AT(2f)
        lea r10, [rip + 3f]
        movabs rax, \high_bits
        add r10, rax
        jmp r10
3:      UNREACHED
2:      EXPECT(SEEN(signal), SIGSEGV)
        EXPECT(SEEN(code), 0x80)
        .endr
        jmp pass
