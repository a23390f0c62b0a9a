/* Timers on CPU time run while the process computes, and stand still while it sleeps. */
#include <sys/resource.h>
#include <sys/time.h>

#include "tasks.h"

static volatile int rings;
static volatile pid_t rung_tid;

static void note_ring(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    rung_tid = gettid();
    rings++;
}

static void *compute_until_rung(void *unused)
{
    for (rings = 0; rings < 2;)
        __asm__ volatile("pause");
    return unused;
}

static void follows_cpu_time(int which, int number)
{
    const struct itimerval often = {{0, 2000}, {0, 2000}}, never = {0};

    on_signal(number, note_ring, 0);
    EXPECT(setitimer(which, &often, NULL) == 0);
    /* More periods than the clock would jump before it took the run for a hung one. */
    if (under_steady())
        EXPECT(sleep(100000) == 0);
    join_thread(start_thread(compute_until_rung, NULL));
    EXPECT(setitimer(which, &never, NULL) == 0);
}

static void follows_one_thread(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    timer_t timer;

    event._sigev_un._tid = gettid();
    EXPECT(timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0);
    EXPECT(timer_settime(timer, 0, &(struct itimerspec){{0, MS}, {0, MS}}, NULL) == 0);
    compute_until_rung(NULL);
    EXPECT(rung_tid == gettid() && timer_delete(timer) == 0);
}

static void exceed_the_limit(void)
{
    EXPECT(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
    EXPECT(setrlimit(RLIMIT_CPU, &(struct rlimit){0, 10}) == 0);
    compute_until_rung(NULL);
}

int main(void)
{
    follows_cpu_time(ITIMER_PROF, SIGPROF);
    follows_cpu_time(ITIMER_VIRTUAL, SIGVTALRM);
    follows_one_thread();
    EXPECT(run_child(exceed_the_limit) == -SIGXCPU);
    return 0;
}
