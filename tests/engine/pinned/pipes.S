// A child fills a pipe faster than its parent empties it, so the reads follow the pipe's capacity.
#include "pinned.inc"

_start: mov edi, offset ends
        MUST(pipe)
        MUST(fork)
        jz child

        mov edi, [ends + 4]
        MUST(close)
1:      WORK(3000)
        mov edi, [ends]
        mov esi, offset buffer
        mov edx, 50000
        MUST(read)
        jnz 1b
        WAIT_FOR_CHILD
        EXIT

child:  mov ebx, 100
1:      mov edi, [ends + 4]
        mov esi, offset buffer
        mov edx, 9000
        MUST(write)
        dec ebx
        jnz 1b
        EXIT

        .bss
ends:   .skip 8
buffer: .skip 50000
