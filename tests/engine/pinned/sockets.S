// A child sends its parent a stream over TCP, and waits for each answer on a Unix socket.
#include "pinned.inc"

#define AF_UNIX 1
#define AF_INET 2
#define SOCK_STREAM 1
#define SOCK_DGRAM 2

_start: mov edi, AF_UNIX
        mov esi, SOCK_DGRAM
        xor edx, edx
        mov r10d, offset pair
        MUST(socketpair)
        call new_socket
        MUST(bind)
        mov esi, 1
        MUST(listen)
        MUST(fork)
        jz child

        xor esi, esi
        xor edx, edx
        MUST(accept)
        mov ebx, eax
1:      mov edi, ebx
        mov esi, offset buffer
        mov edx, 100000
        MUST(read)
        jz 2f
        mov edi, [pair]
        mov edx, 1
        MUST(write)
        jmp 1b
2:      WAIT_FOR_CHILD
        EXIT

child:  call new_socket
        MUST(connect)
        mov ebx, edi
        mov ebp, 30
1:      mov edi, ebx
        mov esi, offset buffer
        mov edx, 300000
        MUST(write)
        mov edi, [pair + 4]
        MUST(read)
        dec ebp
        jnz 1b
        EXIT

// Leaves the arguments of `bind` and `connect`.
new_socket:
        mov edi, AF_INET
        mov esi, SOCK_STREAM
        xor edx, edx
        MUST(socket)
        mov edi, eax
        mov esi, offset address
        mov edx, 16
        ret

        .data
address: .byte AF_INET, 0, 0x9c, 0x40, 127, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0
        .bss
pair:   .skip 8
buffer: .skip 300000
