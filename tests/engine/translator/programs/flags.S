// Flags that stay live across branches, and across instructions that only seem to write them.
#include "runtime.inc"

#define ARITHMETIC 0x8d5
#define DIRECTION 0x400
#define IDENTIFICATION 0x200000

// Runs the body with the flags in rbx, and requires those in `kept` to be the same afterwards. It
// goes round three times, since a path may run differently once it is known.
#define KEEPS(kept, ...) \
        mov r15d, 3; 8: push rbx; popfq; __VA_ARGS__; pushfq; pop rax; cld; xor eax, ebx; \
        test eax, kept; EXPECT_IF(z); dec r15d; jnz 8b
#define ALL (ARITHMETIC | DIRECTION | IDENTIFICATION)

check_pattern:
        lea r12, [rip + nothing]
        KEEPS(ALL, call nothing)
        KEEPS(ALL, call r12)
        KEEPS(ALL, call calls_twice)
        KEEPS(ALL, lea r10, [rip + 1f]; jmp r10; 1:)
        KEEPS(ALL, lea r11, [rip + 1f]; push r11; ret; 1:)
        KEEPS(ALL, jmp 2f; 1: jmp 3f; 2: jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: jmp 3f; 2: jc 1b; jnc 1b; 3:)
        KEEPS(ALL, mov ecx, 5; 1: loop 1b)
        KEEPS(ALL, mov ecx, 5; 1: lea ecx, [rcx - 1]; jrcxz 2f; jmp 1b; 2:)
        KEEPS(ALL, mov edi, -1; SYSCALL(close))
        KEEPS(ALL, pause)
        // Each of these heads a loop, where a translator looks for dead flags.
        mov r13, 64
        KEEPS(ALL, jmp 2f; 1: shl rdx, cl; jmp 3f; 2: mov ecx, 0; jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: sar edx, cl; jmp 3f; 2: mov ecx, 32; jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: shld rdx, rsi, cl; jmp 3f; 2: mov rcx, r13; jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: shr edx, 32; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: shl rdx, 0; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: repe cmpsb; jmp 3f; 2: mov ecx, 0; jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: repne scasq; jmp 3f; 2: mov ecx, 0; jmp 1b; 3:)
        KEEPS(0x001, jmp 2f; 1: inc rdx; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(0x001, jmp 2f; 1: dec r11; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(0x0d4, jmp 2f; 1: rol rdx, 1; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(0x040, jmp 2f; 1: bt rdx, 3; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(0x800, jmp 2f; 1: sahf; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(0x8d4, jmp 2f; 1: cmc; jmp 3f; 2: jmp 1b; 3:)
        KEEPS(ALL, jmp 2f; 1: not rdx; mulx rsi, rdi, rdx; jmp 3f; 2: jmp 1b; 3:)
        // The flags are dead on one way out of the loop's head, and live on the other.
        KEEPS(ALL, jmp 2f; 1: jrcxz 3f; xor eax, eax; jmp 3f; 2: mov ecx, 0; jmp 1b; 3:)
        ret

nothing:
        ret
calls_twice:
        call nothing
        jmp nothing

main:   .irp pattern, 0, ALL, ARITHMETIC, 0x001, 0x004, 0x010, 0x040, 0x080, 0x800, 0x881
        mov ebx, \pattern
        call check_pattern
        .endr

        // A carry that runs through a loop.
        lea rsi, [rip + number]
        mov ecx, 8
        stc
1:      adc qword ptr [rsi], 0
        lea rsi, [rsi + 8]
        dec ecx
        jnz 1b
        EXPECT(qword ptr [rip + number + 56], 6)
        jmp pass

        .data
number: .quad -1, -1, -1, -1, -1, -1, -1, 5
