// Starts itself again by fork and by vfork, and asks without waiting until all children are gone.
#include "pinned.inc"

#define WNOHANG 1

_start: cmp qword ptr [rsp], 1
        jne again
        mov ebx, 3
1:      MUST(fork)
        jz child
        MUST(vfork)
        jz child
        dec ebx
        jnz 1b

2:      WORK(2000)
        mov edi, -1
        xor esi, esi
        mov edx, WNOHANG
        xor r10d, r10d
        SYSCALL(wait4)
        test eax, eax
        jns 2b
        EXIT

child:  mov edi, offset self
        mov esi, offset arguments
        xor edx, edx
        MUST(execve)

again:  WORK(1200000)
        EXIT

        .data
arguments: .quad self, self, 0
self:   .asciz "/proc/self/exe"
