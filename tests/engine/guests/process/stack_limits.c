/* A change of the stack's limit holds at once, and a signal's frame grows the stack too. */
#include <sys/resource.h>
#include <sys/time.h>

#include "tasks.h"

static int descend(int levels)
{
    volatile char pad[1000];

    for (size_t i = 0; i < sizeof pad; i += 8)
        pad[i] = 0;
    return levels ? descend(levels - 1) + pad[0] : 0;
}

static void limit_stack(rlim_t bytes)
{
    struct rlimit limit;

    EXPECT(getrlimit(RLIMIT_STACK, &limit) == 0);
    limit.rlim_cur = bytes;
    EXPECT(setrlimit(RLIMIT_STACK, &limit) == 0);
}

static void overflow_a_lowered_limit(void)
{
    limit_stack(1 << 20);
    _exit(descend(4000));
}

static void do_nothing(int number)
{
    (void)number;
}

static void take_signals_beyond_the_usual_limit(void)
{
    limit_stack(64 << 20);
    signal(SIGALRM, do_nothing);
    EXPECT(setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL) == 0);
    _exit(descend(20000));
}

int main(void)
{
    EXPECT(run_child(overflow_a_lowered_limit) == -SIGSEGV);
    EXPECT(run_child(take_signals_beyond_the_usual_limit) == 0);
}
