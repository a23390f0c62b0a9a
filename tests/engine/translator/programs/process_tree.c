/* Each instruction of a tree counts once: across fork, vfork, exec, clone, and a death by fault. */
#include "bare.h"

#include <linux/sched.h>
#include <sys/resource.h>

static volatile int work_done;

static void work(int rounds)
{
    while (rounds--)
        work_done++;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    EXPECT(number == SIGUSR1 && info->si_signo == number && context);
    work(30);
}

/* The child shares our stack, so it touches none of it. */
static long vfork_and_execute(char *const *argv)
{
    long result = SYS_vfork;

    __asm__ volatile("syscall; test %%eax, %%eax; jnz 1f; mov %[execve], %%eax; syscall; ud2; 1:"
                     : "+a"(result)
                     : "D"(argv[0]), "S"(argv), "d"(0L), [execve] "i"(SYS_execve)
                     : "rcx", "r11", "memory");
    return result;
}

/* CLONE_VFORK holds us until the child has ended, so no count depends on a race. */
static void run_in_shared_memory(void)
{
    long result = SYS_clone;

    __asm__ volatile(
        "syscall; test %%eax, %%eax; jnz 2f; mov $100, %%ecx; 1: incl %[done]; loop 1b;"
        "xor %%edi, %%edi; mov %[exit], %%eax; syscall; 2:"
        : "+a"(result), [done] "+m"(work_done)
        : "D"(CLONE_VM | CLONE_VFORK | SIGCHLD), "S"(0L), [exit] "i"(SYS_exit)
        : "rcx", "r11", "memory");
    EXPECT(wait_for(result) == 0);
}

int main(int argc, char **argv)
{
    char *const again[] = {argv[0], "again", NULL};

    work(50);
    if (argc > 1)
        return 7;

    long child = CALL(fork, 0);

    if (child == 0) {
        work(200);
        CALL(execve, (long)argv[0], (long)again);
    }
    EXPECT(wait_for(child) == 7 << 8);
    EXPECT(wait_for(vfork_and_execute(again)) == 7 << 8);
    EXPECT(CALL(execve, (long)"/nonexistent", (long)again) < 0);

    CALL(setrlimit, RLIMIT_CORE, (long)&(struct rlimit){0});
    child = CALL(fork, 0);
    if (child == 0) {
        work(70);
        __builtin_trap();
    }
    EXPECT((wait_for(child) & 0x7f) == SIGILL);

    run_in_shared_memory();
    catch_signal(SIGUSR1, on_signal);
    CALL(kill, CALL(getpid, 0), SIGUSR1);
    EXPECT(work_done == 50 + 100 + 30);
    return 0;
}
