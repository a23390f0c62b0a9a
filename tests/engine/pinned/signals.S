// A loop runs until a timer has interrupted it twenty times. Then it signals itself, and waits.
#include "pinned.inc"

#define SIGUSR1 10
#define SIGALRM 14
#define SA_RESTORER 0x04000000

_start:
        .irp number, SIGUSR1, SIGALRM
        mov edi, \number
        mov esi, offset action
        xor edx, edx
        mov r10d, 8
        MUST(rt_sigaction)
        .endr
        xor edi, edi
        mov esi, offset period
        xor edx, edx
        MUST(setitimer)

1:      add rbx, rbp
        rol rbp, 1
        cmp dword ptr [caught], 20
        jb 1b

        SYSCALL(getpid)
        mov edi, eax
        mov esi, SIGUSR1
        MUST(kill)
        SYSCALL(pause)
        EXIT

handler:
        inc dword ptr [caught]
        ret
restorer:
        SYSCALL(rt_sigreturn)

        .data
action: .quad handler, SA_RESTORER, restorer, 0
period: .quad 0, 170, 0, 170
caught: .long 0
