// Three threads share a spin lock that they hold for long, so the count follows every preemption.
#include "pinned.inc"

#define THREADS 3
#define THREAD_FLAGS 0x50f00 /* CLONE_VM, FS, FILES, SIGHAND, THREAD and SYSVSEM */
#define FUTEX_WAIT 128
#define FUTEX_WAKE 129

_start: mov ebx, THREADS
1:      mov edi, THREAD_FLAGS
        xor esi, esi
        MUST(clone)
        jz worker
        dec ebx
        jnz 1b

2:      mov edx, [running]
        test edx, edx
        jz 3f
        mov edi, offset running
        mov esi, FUTEX_WAIT
        xor r10d, r10d
        SYSCALL(futex)
        jmp 2b
3:      EXIT

worker: mov ebp, 12
1:      mov eax, 1
        xchg eax, [taken]
        test eax, eax
        jz 2f
        cmp ebx, 1 // one of them spins without `pause`
        je 1b
        pause
        jmp 1b
2:      WORK(150000)
        mov dword ptr [taken], 0
        WORK(90000)
        dec ebp
        jnz 1b

        lock dec dword ptr [running]
        mov edi, offset running
        mov esi, FUTEX_WAKE
        mov edx, 1
        MUST(futex)
        xor edi, edi
        SYSCALL(exit)

        .data
running: .long THREADS
taken:  .long 0
