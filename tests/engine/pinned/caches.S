// Walks data and code that are just too large for each simulated cache and TLB, so that a larger
// one would hold them, and data that just fits, so that a smaller one would not.
#include "pinned.inc"

#define KIB 1024
#define MIB (1024 * KIB)
#define WALK(bytes, stride) mov edi, bytes; mov esi, stride; call walk

_start: WALK(32 * KIB - 512, 64)
        WALK(36 * KIB, 64)
        WALK(8 * MIB - 64 * KIB, 64)
        WALK(9 * MIB, 64)
        WALK(63 * 4160, 4160)
        WALK(70 * 4160, 4160)
        WALK(1600 * 4160, 4160)

        mov ebx, 4
1:      call lines
        dec ebx
        jnz 1b
        mov ebx, 4
2:      call fewer_lines
        dec ebx
        jnz 2b
        mov ebx, 4
3:      call pages
        dec ebx
        jnz 3b

        mov edi, offset data
        mov ecx, 5000
        rep stosq

        // Branches that follow a pseudo-random sequence, direct and indirect.
        mov ebx, 20000
4:      imul ebp, ebp, 1103515245
        add ebp, 12345
        bt ebp, 20
        jc 5f
        nop
5:      mov eax, ebp
        shr eax, 30
        call [targets + 8 * rax]
        dec ebx
        jnz 4b
        EXIT

// Three times over the first edi bytes: a store and a load every esi.
walk:   mov edx, 3
1:      xor ecx, ecx
2:      mov [data + rcx], eax
        add eax, [data + rcx + 8]
        add ecx, esi
        cmp ecx, edi
        jb 2b
        dec edx
        jnz 1b
first:  ret
second: ret

.macro hops count, size
        .rept \count
        jmp 1f
        .balign \size, 0xcc
1:
        .endr
.endm

        .balign 64, 0xcc
lines:  hops 70, 64
fewer_lines:
        hops 500, 64
        ret
        .balign 4096, 0xcc
pages:  hops 140, 4096
        ret

        .data
targets: .quad first, first, first, second
        .bss
        .balign 4096
data:   .skip 9 * MIB + 64
