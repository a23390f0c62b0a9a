// Reads the clock until a millisecond has passed, so the count follows a system call's cost. Then
// it sleeps, and waits for a periodic timer.
#include "pinned.inc"

#define CLOCK_MONOTONIC 1

_start: call read_clock
        lea rbx, [rax + 1000000]
1:      call read_clock
        cmp rax, rbx
        jb 1b

        rdtsc
        lea ebx, [rax + 50000]
2:      rdtsc
        sub eax, ebx
        js 2b

        mov edi, offset period
        xor esi, esi
        MUST(nanosleep)

        mov edi, CLOCK_MONOTONIC
        xor esi, esi
        MUST(timerfd_create)
        mov edi, eax
        mov edx, offset period
        xor r10d, r10d
        MUST(timerfd_settime)
        mov ebx, 5
3:      mov esi, offset now
        mov edx, 8
        MUST(read)
        dec ebx
        jnz 3b
        EXIT

read_clock:
        mov edi, CLOCK_MONOTONIC
        mov esi, offset now
        MUST(clock_gettime)
        imul rax, [now], 1000000000
        add rax, [now + 8]
        ret

        .data
period: .quad 0, 3000000, 0, 3000000
now:    .quad 0, 0
