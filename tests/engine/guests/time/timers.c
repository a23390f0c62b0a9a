/* Interval timers, POSIX timers and timerfds. */
#include <poll.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "tasks.h"

static const struct itimerspec every_ms = {{0, MS}, {0, MS}}, in_an_hour = {.it_value = {3600, 0}};
static volatile int called;

static void has_no_timers(void)
{
    EXPECT(alarm(0) == 0);
}

static void keeps_an_alarm(void)
{
    struct itimerval left;

    EXPECT(alarm(1000) == 0 && run_child(has_no_timers) == 0);
    EXPECT(getitimer(ITIMER_REAL, &left) == 0 && left.it_value.tv_sec > 900);
    EXPECT(alarm(0) > 900 && getitimer(ITIMER_REAL, &left) == 0 && !timerisset(&left.it_value));
    EXPECT_ERROR(setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 1000000}}, NULL),
                 EINVAL);
}

static void counts_overruns(void)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_int = 9};
    struct itimerspec old;
    timer_t timer;

    mask_signal(SIG_BLOCK, SIGRTMIN);
    EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    EXPECT(timer_settime(timer, 0, &every_ms, NULL) == 0 && usleep(10500) == 0);
    siginfo_t info = take_signal(SIGRTMIN);

    EXPECT(info.si_code == SI_TIMER && info.si_int == 9 && info.si_overrun >= 9);
    EXPECT(timer_getoverrun(timer) == info.si_overrun && (!under_steady() || info.si_overrun == 9));
    take_signal(SIGRTMIN);
    EXPECT(timer_settime(timer, 0, &in_an_hour, &old) == 0 && old.it_interval.tv_nsec == MS);
    EXPECT(timer_gettime(timer, &old) == 0 && old.it_value.tv_sec > 3000);
    EXPECT(timer_delete(timer) == 0);
    EXPECT_ERROR(timer_delete(timer), EINVAL);
}

static void note_call(union sigval value)
{
    called = value.sival_int;
}

static void calls_in_a_thread(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = note_call,
                             .sigev_value.sival_int = 4};
    timer_t timer;

    EXPECT(timer_create(CLOCK_REALTIME, &event, &timer) == 0);
    EXPECT(timer_settime(timer, TIMER_ABSTIME, &in_an_hour, NULL) == 0);
    AWAIT(called == 4);
}

static void counts_on_a_descriptor(void)
{
    int fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
    struct pollfd entry = {fd, POLLIN, 0};
    uint64_t count;

    EXPECT_ERROR(read(fd, &count, sizeof count), EAGAIN);
    EXPECT_ERROR(read(fd, &count, 4), EINVAL);
    EXPECT(timerfd_settime(fd, 0, &every_ms, NULL) == 0 && usleep(5500) == 0);
    EXPECT(read(fd, &count, sizeof count) == sizeof count && count >= 5);
    EXPECT(poll(&entry, 1, -1) == 1);
    EXPECT(timerfd_settime(fd, 0, &in_an_hour, NULL) == 0 && poll(&entry, 1, 2) == 0);
    EXPECT(fcntl(fd, F_SETFL, 0) == 0 && timerfd_settime(fd, 0, &every_ms, NULL) == 0);
    EXPECT(read(fd, &count, sizeof count) == sizeof count && count >= 1);
    EXPECT_ERROR(timerfd_create(CLOCK_PROCESS_CPUTIME_ID, 0), EINVAL);
}

int main(void)
{
    keeps_an_alarm();
    counts_overruns();
    calls_in_a_thread();
    counts_on_a_descriptor();
    return 0;
}
