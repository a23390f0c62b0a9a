// A branch to a place with no code completes, and the fault is at its target.
#include "runtime.inc"

// The target is in `target`, and must have been reached with the stack `pushed` bytes lower.
#define ARRIVES(pushed, reason, ...) \
        mov [rip + stack_before], rsp; RESUME_AT(2f); fill_registers; __VA_ARGS__; UNREACHED; \
        2: EXPECT_FILLED; EXPECT(SEEN(signal), SIGSEGV); EXPECT(SEEN(code), reason); \
        mov rax, [rip + target]; EXPECT(SEEN(rip), rax); EXPECT(SEEN(address), rax); \
        add rsp, pushed; EXPECT(rsp, [rip + stack_before])

        .macro try_target reason
        mov [rip + target], rax
        ARRIVES(0, \reason, jmp [rip + target])
        ARRIVES(8, \reason, call [rip + target])
        ARRIVES(0, \reason, push qword ptr [rip + target]; ret)
        .endm

main:   call catch_faults
        // Among them, addresses that a table indexed by target would wrap round or run past.
        .irp address, 0, 1, 0xfff, 0xfffffff0, 0x123456789ab, 0x200000000000, 0xffff800000000000, -1
        movabs rax, \address
        try_target 1
        .endr
        lea rax, [rip + data]
        try_target 2
        ARRIVES(0, 2, jmp data)
        ARRIVES(8, 2, call data)
        ARRIVES(0, 2, stc; jc data)
        EXPECT(SEEN(trap), 14)
        test SEEN(error), 16 // an instruction fetch
        EXPECT_IF(nz)
        lea rax, [rsp - 256]
        try_target 2

        // Running off the end of the code: between two instructions, then inside one.
        call runs_on
        call cut_short
        PROTECT(after_run, READ)
        PROTECT(after_cut, 0)
        RESUME_AT(2f)
        xor ebx, ebx
        call runs_on
        UNREACHED
2:      EXPECT_AT(SEEN(rip), after_run)
        EXPECT(ebx, 2)
        RESUME_AT(2f)
        call cut_short
        UNREACHED
2:      EXPECT_AT(SEEN(rip), after_cut - 2)
        EXPECT_AT(SEEN(address), after_cut)
        EXPECT(ebx, 3)

        // The same code runs once it is allowed again.
        PROTECT(after_cut, READ | EXECUTE)
        call cut_short
        EXPECT(ebx, 77)
        jmp pass

        .balign PAGE
        .skip PAGE - 4
runs_on:
        inc ebx
        inc ebx
after_run:
        ret
        .balign PAGE
        .skip PAGE - 4
cut_short:
        inc ebx
        mov ebx, 77
        ret
        .set after_cut, cut_short + 4
        .balign PAGE

        .data
data:   ret
target: .quad 0
stack_before: .quad 0
