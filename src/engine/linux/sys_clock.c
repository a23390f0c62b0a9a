/* Reading the clocks, and sleeping. */
#include <errno.h>
#include <sys/timex.h>

#include "engine/linux/handlers.h"
#include "engine/linux/time_values.h"
#include "engine/loader/vdso.h"
#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/task/signal.h"
#include "engine/task/timer.h"

long sys_time(guest_addr address)
{
    int64_t seconds = clock_realtime_ns() / NS_PER_SECOND;

    vdso_note_date_read();
    return address && !guest_write(address, &seconds, sizeof seconds) ? -EFAULT : seconds;
}

long sys_gettimeofday(guest_addr time_address, guest_addr zone_address)
{
    struct timeval now = time_to_timeval(clock_realtime_ns());
    const struct timezone zone = {0};

    vdso_note_date_read();
    if (time_address && !guest_write(time_address, &now, sizeof now))
        return -EFAULT;
    return zone_address ? guest_copy_out(zone_address, &zone, sizeof zone) : 0;
}

long sys_clock_gettime(int id, guest_addr address)
{
    struct guest_clock clock;
    long error = guest_clock_find(id, &clock);

    if (id == CLOCK_REALTIME || id == CLOCK_REALTIME_COARSE)
        vdso_note_date_read();
    return error ? error : time_copy_out(address, guest_clock_read(&clock));
}

long sys_clock_getres(int id, guest_addr address)
{
    bool coarse = id == CLOCK_REALTIME_COARSE || id == CLOCK_MONOTONIC_COARSE;
    struct guest_clock clock;
    long error = guest_clock_find(id, &clock);

    return error || !address ? error : time_copy_out(address, coarse ? MODEL_COARSE_CLOCK_NS : 1);
}

long sys_clock_settime(int id, guest_addr address)
{
    int64_t time_ns;
    long error = id == CLOCK_REALTIME ? time_copy_in(address, &time_ns) : -EINVAL;

    return error ? error : -EPERM;
}

/* The clock is always right, and cannot be adjusted. */
long sys_adjtimex(guest_addr address)
{
    static const struct timex perfect = {.precision = 1,
                                         .tick = 1000000 / MODEL_CLOCK_TICKS_PER_SECOND};
    struct timeval now = time_to_timeval(clock_realtime_ns());
    uint32_t modes;

    if (!guest_read(address, &modes, sizeof modes))
        return -EFAULT;
    if (modes && modes != ADJ_OFFSET_SS_READ)
        return -EPERM;
    if (!guest_write(address, &perfect, sizeof perfect))
        return -EFAULT;
    return guest_copy_out(address + offsetof(struct timex, time), &now, sizeof now);
}

long sys_clock_adjtime(int id, guest_addr address)
{
    struct guest_clock clock;

    if (guest_clock_find(id, &clock))
        return -EINVAL;
    return id == CLOCK_REALTIME ? sys_adjtimex(address) : -EOPNOTSUPP;
}

struct sleeper {
    struct timer timer;
    struct thread *thread;
};

static void wake_sleeper(struct timer *timer)
{
    scheduler_wake(CONTAINER_OF(timer, struct sleeper, timer)->thread);
}

/* Returns whether the time came. */
static bool sleep_until(const struct guest_clock *clock, int64_t end_ns)
{
    if (!clock->process) {
        int64_t deadline_ns = end_ns == NO_DEADLINE ? NO_DEADLINE : end_ns - clock->offset_ns;

        return wait_block(timer_add_slack(deadline_ns), "the end of a sleep") == -ETIMEDOUT;
    }
    struct sleeper *sleeper = shared_alloc(sizeof *sleeper);

    sleeper->thread = current;
    timer_init(&sleeper->timer, clock, wake_sleeper);
    timer_set(&sleeper->timer, (struct timer_setting){.value_ns = end_ns}, true);
    bool came =
        sleeper->timer.state != TIMER_RUNNING || !wait_block(NO_DEADLINE, "CPU time to be spent");

    timer_destroy(&sleeper->timer);
    shared_free(sleeper);
    return came;
}

long sys_clock_nanosleep(int id, int flags, guest_addr request, guest_addr remaining)
{
    struct guest_clock clock;
    int64_t end_ns;
    long error = guest_clock_find(id, &clock);

    if (id == CLOCK_THREAD_CPUTIME_ID || !guest_clock_has_timers(id))
        return -EOPNOTSUPP;
    if (error || (error = time_copy_in(request, &end_ns)))
        return error;
    if (clock.thread == current)
        return -EINVAL;
    if (flags & TIMER_ABSTIME)
        return sleep_until(&clock, end_ns) ? 0 : -ERESTARTNOHAND;
    if (__builtin_add_overflow(end_ns, guest_clock_read(&clock), &end_ns))
        end_ns = NO_DEADLINE;
    end_ns = signal_keep_deadline(end_ns);
    if (sleep_until(&clock, end_ns) || guest_clock_find(id, &clock))
        return 0;
    int64_t left_ns = end_ns - guest_clock_read(&clock);

    if (left_ns <= 0)
        return 0;
    return remaining && time_copy_out(remaining, left_ns) ? -EFAULT : -ERESTARTNOHAND;
}

long sys_nanosleep(guest_addr request, guest_addr remaining)
{
    return sys_clock_nanosleep(CLOCK_MONOTONIC, 0, request, remaining);
}
