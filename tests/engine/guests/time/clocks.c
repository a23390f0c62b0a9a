/* The clocks agree with each other and with sleeps; CPU time belongs to whoever spends it. */
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include "tasks.h"

static void *spend(void *unused)
{
    while (read_clock_ns(CLOCK_THREAD_CPUTIME_ID) < 3 * MS)
        continue;
    return unused;
}

static void sleeps_until_the_time(clockid_t clock)
{
    int64_t end_ns = read_clock_ns(clock) + 2 * MS;
    struct timespec end = timespec_of(end_ns);

    EXPECT(clock_nanosleep(clock, TIMER_ABSTIME, &end, NULL) == 0 &&
           read_clock_ns(clock) >= end_ns);
    EXPECT(clock_nanosleep(clock, TIMER_ABSTIME, &(struct timespec){0}, NULL) == 0);
    EXPECT(clock_nanosleep(clock, 0, &(struct timespec){0, MS}, NULL) == 0);
    EXPECT(read_clock_ns(clock) >= end_ns + MS);
    EXPECT(clock_nanosleep(clock, 0, &(struct timespec){0, 1000 * MS}, NULL) == EINVAL);
}

static void counts_cpu_time(void)
{
    int64_t before_ns = read_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    pthread_t thread = start_thread(spend, NULL);
    struct timespec end = timespec_of(before_ns + MS);
    clockid_t clock;

    /* Linux looks at CPU timers only on a tick, which so short a thread may never see. */
    if (under_steady())
        EXPECT(clock_nanosleep(CLOCK_PROCESS_CPUTIME_ID, TIMER_ABSTIME, &end, NULL) == 0);
    join_thread(thread);
    EXPECT(read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) >= before_ns + 3 * MS);
    EXPECT(pthread_getcpuclockid(pthread_self(), &clock) == 0);
    EXPECT(read_clock_ns(clock) + 2 * MS < read_clock_ns(CLOCK_PROCESS_CPUTIME_ID));

    pid_t pid = start_child(pause_for_ever);

    EXPECT(clock_getcpuclockid(pid, &clock) == 0);
    AWAIT(read_clock_ns(clock) > 0);
    EXPECT(kill(pid, SIGKILL) == 0 && end_of(pid) == -SIGKILL);
    EXPECT_ERROR(clock_gettime(clock, &end), EINVAL);
}

static void tiny_sleeps_take_their_slack(void)
{
    int64_t start_ns = read_clock_ns(CLOCK_MONOTONIC);

    for (int i = 0; i < 100; i++)
        EXPECT(usleep(i % 2) == 0);
    EXPECT(!under_steady() || read_clock_ns(CLOCK_MONOTONIC) - start_ns >= 5 * MS);
}

int main(void)
{
    struct timespec resolution;
    struct timeval now;
    time_t seconds = time(NULL);
    clock_t ticks = times(NULL);

    EXPECT(gettimeofday(&now, NULL) == 0 && now.tv_sec >= seconds);
    EXPECT(read_clock_ns(CLOCK_REALTIME) / 1000 >= now.tv_sec * 1000000 + now.tv_usec);
    EXPECT(clock_getres(CLOCK_MONOTONIC, &resolution) == 0 && resolution.tv_sec == 0);
    EXPECT_ERROR(clock_getres(100, &resolution), EINVAL);
    EXPECT(clock_nanosleep(CLOCK_MONOTONIC_RAW, 0, &resolution, NULL) == ENOTSUP);
    sleeps_until_the_time(CLOCK_MONOTONIC);
    sleeps_until_the_time(CLOCK_REALTIME);
    sleeps_until_the_time(CLOCK_BOOTTIME);
    EXPECT(usleep(30000) == 0 && times(NULL) > ticks);
    counts_cpu_time();
    tiny_sleeps_take_their_slack();
    return 0;
}
