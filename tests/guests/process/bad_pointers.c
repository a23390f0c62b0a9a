/* A bad pointer is an error, in each call on processes, signals and time that takes one. */
#include <linux/futex.h>
#include <sys/time.h>

#include "tasks.h"

enum {
    BAD = 8
};

static const long calls[][6] = {
    {SYS_uname, BAD},
    {SYS_sysinfo, BAD},
    {SYS_getrandom, BAD, 8},
    {SYS_getcpu, BAD},
    {SYS_getrlimit, 0, BAD},
    {SYS_setrlimit, 0, BAD},
    {SYS_getrusage, 0, BAD},
    {SYS_times, BAD},
    {SYS_getresuid, BAD, BAD, BAD},
    {SYS_capget, BAD, BAD},
    {SYS_capset, BAD, BAD},
    {SYS_prctl, 15, BAD},
    {SYS_prctl, 16, BAD},
    {SYS_sched_getaffinity, 0, 1024, BAD},
    {SYS_sched_setaffinity, 0, 8, BAD},
    {SYS_sched_getparam, 0, BAD},
    {SYS_sched_setparam, 0, BAD},
    {SYS_sched_getattr, 0, BAD, 48},
    {SYS_sched_setattr, 0, BAD},
    {SYS_rt_sigaction, SIGUSR1, BAD, 0, 8},
    {SYS_rt_sigaction, SIGUSR1, 0, BAD, 8},
    {SYS_rt_sigprocmask, SIG_BLOCK, BAD, 0, 8},
    {SYS_rt_sigpending, BAD, 8},
    {SYS_rt_sigsuspend, BAD, 8},
    {SYS_rt_sigtimedwait, BAD, 0, 0, 8},
    {SYS_sigaltstack, BAD},
    {SYS_sigaltstack, 0, BAD},
    {SYS_clock_gettime, CLOCK_MONOTONIC, BAD},
    {SYS_clock_getres, CLOCK_MONOTONIC, BAD},
    {SYS_gettimeofday, BAD},
    {SYS_nanosleep, BAD},
    {SYS_getitimer, ITIMER_REAL, BAD},
    {SYS_setitimer, ITIMER_REAL, BAD},
    {SYS_timer_create, CLOCK_MONOTONIC, BAD, BAD},
    {SYS_timer_create, CLOCK_MONOTONIC, 0, BAD},
    {SYS_futex, BAD, FUTEX_WAIT_PRIVATE},
    {SYS_futex, BAD, FUTEX_WAKE, 1},
    {SYS_futex, BAD, FUTEX_LOCK_PI},
    {SYS_semop, 0, BAD, 1},
    {SYS_msgsnd, 0, BAD, 1},
};

int main(void)
{
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
        const long *call = calls[i];

        if (syscall(call[0], call[1], call[2], call[3], call[4], call[5]) != -1 ||
            errno != EFAULT) {
            fprintf(stderr, "row %zu, call %ld: %m\n", i, call[0]);
            return 1;
        }
    }
    return 0;
}
