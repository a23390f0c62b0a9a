// Far returns that stay in 64-bit code. Programs use `iretq` to serialise.
#include "runtime.inc"

main:   mov rbp, rsp
        lea rax, [rip + 1f]
        push 0x33
        push rax
        retfq
        UNREACHED
1:      EXPECT(rsp, rbp)

        lea rax, [rip + 1f]
        push 0x2b
        push rbp
        push 0x203
        push 0x33
        push rax
        clc
        iretq
        UNREACHED
1:      EXPECT_IF(c)
        EXPECT(rsp, rbp)
        jmp pass
