/* What becomes of a call that a signal interrupts. */
#include <poll.h>
#include <sys/time.h>

#include "tasks.h"

static int ends[2];
static volatile int alarms;

static void feed_pipe_late(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    if (++alarms == 3)
        EXPECT(write(ends[1], "x", 1) == 1);
}

static void tick_every(long microseconds)
{
    struct timeval period = {0, microseconds};

    EXPECT(setitimer(ITIMER_REAL, &(struct itimerval){period, period}, NULL) == 0);
}

static void follows_the_handlers_flag(void)
{
    struct timespec left;
    char byte;

    on_signal(SIGALRM, feed_pipe_late, SA_RESTART);
    tick_every(2000);
    EXPECT(read(ends[0], &byte, 1) == 1 && alarms >= 3);
    EXPECT_ERROR(pause(), EINTR);
    EXPECT_ERROR(poll(NULL, 0, -1), EINTR);
    EXPECT_ERROR(nanosleep(&(struct timespec){100, 0}, &left), EINTR);
    EXPECT(left.tv_sec > 0 && left.tv_sec <= 100);
    on_signal(SIGALRM, feed_pipe_late, 0);
    EXPECT_ERROR(read(ends[0], &byte, 1), EINTR);
    tick_every(0);
}

static void lends_a_mask_to_the_call(void)
{
    sigset_t none;
    int before = alarms;

    sigemptyset(&none);
    mask_signal(SIG_BLOCK, SIGALRM);
    EXPECT(raise(SIGALRM) == 0);
    EXPECT(ppoll(&(struct pollfd){ends[1], POLLOUT, 0}, 1, NULL, &none) == 1 && alarms == before);
    EXPECT_ERROR(sigsuspend(&none), EINTR);
    EXPECT(alarms == before + 1 && raise(SIGALRM) == 0 && is_pending(SIGALRM));
}

static void sleep_through_a_stop(void)
{
    int64_t start_ns = read_clock_ns(CLOCK_MONOTONIC);

    EXPECT(usleep(100000) == 0);
    int64_t slept_ns = read_clock_ns(CLOCK_MONOTONIC) - start_ns;

    EXPECT(slept_ns >= 100 * MS && (!under_steady() || slept_ns < 101 * MS));
}

int main(void)
{
    EXPECT(pipe(ends) == 0);
    follows_the_handlers_flag();
    lends_a_mask_to_the_call();

    pid_t pid = start_child(sleep_through_a_stop);

    EXPECT(usleep(20000) == 0 && kill(pid, SIGSTOP) == 0);
    EXPECT(usleep(20000) == 0 && kill(pid, SIGCONT) == 0 && end_of(pid) == 0);
    return 0;
}
