/* CPU time passes no faster than the monotonic clock on every core. So a timer on it is an alarm
 * for the least time that may be left, set again until none is. */
#include "engine/task/timer.h"

#include <errno.h>
#include <time.h>

#include "engine/machine/model.h"
#include "engine/machine/settings.h"

/* A negative id names a CPU clock: the complement of a pid or tid, then these three bits. */
enum {
    CPU_CLOCK_KIND_MASK = 3,
    CPU_CLOCK_USER_ONLY = 1,
    CPU_CLOCK_DESCRIPTOR = 3,
    CPU_CLOCK_OF_THREAD = 4,
    CPU_CLOCK_ID_SHIFT = 3,
};

static long find_cpu_clock(int id, struct guest_clock *clock)
{
    int owner = ~(id >> CPU_CLOCK_ID_SHIFT), kind = id & CPU_CLOCK_KIND_MASK;

    clock->user_only = kind == CPU_CLOCK_USER_ONLY;
    if (id & CPU_CLOCK_OF_THREAD) {
        clock->thread = owner ? thread_find(owner) : current;
        if (clock->thread && clock->thread->process == current->process)
            clock->process = current->process;
    } else {
        clock->process = owner && owner != current->tid ? process_find(owner) : current->process;
    }
    return clock->process && kind != CPU_CLOCK_DESCRIPTOR ? 0 : -EINVAL;
}

long guest_clock_find(int id, struct guest_clock *clock)
{
    *clock = (struct guest_clock){0};
    switch (id) {
    case CLOCK_REALTIME:
    case CLOCK_REALTIME_COARSE:
    case CLOCK_REALTIME_ALARM:
    case CLOCK_TAI:
        clock->offset_ns = clock_realtime_offset_ns();
        return 0;
    case CLOCK_MONOTONIC:
        clock->offset_ns = clock_gained_ns();
        return 0;
    case CLOCK_MONOTONIC_COARSE:
    case CLOCK_MONOTONIC_RAW:
    case CLOCK_BOOTTIME:
    case CLOCK_BOOTTIME_ALARM:
        return 0;
    case CLOCK_THREAD_CPUTIME_ID:
        clock->thread = current;
        clock->process = current->process;
        return 0;
    case CLOCK_PROCESS_CPUTIME_ID:
        clock->process = current->process;
        return 0;
    default:
        return id < 0 ? find_cpu_clock(id, clock) : -EINVAL;
    }
}

bool guest_clock_has_timers(int id)
{
    return id != CLOCK_MONOTONIC_RAW && id != CLOCK_MONOTONIC_COARSE && id != CLOCK_REALTIME_COARSE;
}

int64_t guest_clock_read(const struct guest_clock *clock)
{
    if (!clock->process)
        return clock_monotonic_ns() + clock->offset_ns;
    struct usage usage =
        clock->thread ? thread_usage(clock->thread) : process_usage(clock->process);

    return usage.user_ns + (clock->user_only ? 0 : usage.system_ns);
}

static bool is_active(const struct thread *thread)
{
    return !thread->exited && !thread->schedule.waits_for;
}

static bool can_advance(const struct guest_clock *clock)
{
    if (!clock->process)
        return true;
    if (clock->thread)
        return is_active(clock->thread);
    LIST_FOR_EACH(struct thread, thread, &clock->process->threads, in_process)
        if (is_active(thread))
            return true;
    return false;
}

static void ring(struct alarm *alarm);

static void schedule(struct timer *timer)
{
    int64_t left_ns = timer->expiry_ns - guest_clock_read(&timer->clock);

    list_remove(&timer->parked);
    if (left_ns <= 0) {
        timer->state = TIMER_EXPIRED;
        timer->expire(timer);
    } else if (!can_advance(&timer->clock)) {
        list_append(&timer->clock.process->parked_timers, &timer->parked);
    } else if (timer->expiry_ns != NO_DEADLINE) {
        if (timer->clock.process)
            left_ns =
                MAX(left_ns / (timer->clock.thread ? 1 : settings->cores), MODEL_CPU_TIMER_STEP_NS);
        alarm_set(&timer->alarm, clock_deadline_after(left_ns), ring);
    }
}

static void ring(struct alarm *alarm)
{
    schedule(CONTAINER_OF(alarm, struct timer, alarm));
}

void timer_resume_parked(struct process *process)
{
    LIST_FOR_EACH(struct timer, timer, &process->parked_timers, parked)
        if (can_advance(&timer->clock))
            schedule(timer);
}

void timer_init(struct timer *timer, const struct guest_clock *clock,
                void (*expire)(struct timer *timer))
{
    *timer = (struct timer){.clock = *clock, .expire = expire};
    if (clock->process)
        process_hold(clock->process);
    if (clock->thread)
        thread_hold(clock->thread);
}

void timer_destroy(struct timer *timer)
{
    timer_set(timer, (struct timer_setting){0}, false);
    if (timer->clock.thread)
        thread_release(timer->clock.thread);
    if (timer->clock.process)
        process_release(timer->clock.process);
}

static int64_t add_saturating(int64_t time_ns, int64_t duration_ns)
{
    int64_t sum_ns;

    return __builtin_add_overflow(time_ns, duration_ns, &sum_ns) ? NO_DEADLINE : sum_ns;
}

int64_t timer_add_slack(int64_t deadline_ns)
{
    if (deadline_ns < clock_monotonic_ns())
        return deadline_ns;
    return add_saturating(deadline_ns, current->policy.timer_slack_ns);
}

void timer_set(struct timer *timer, struct timer_setting setting, bool absolute)
{
    alarm_cancel(&timer->alarm);
    list_remove(&timer->parked);
    timer->interval_ns = setting.interval_ns;
    timer->state = setting.value_ns ? TIMER_RUNNING : TIMER_IDLE;
    if (timer->state == TIMER_IDLE)
        return;
    timer->expiry_ns =
        add_saturating(absolute ? 0 : guest_clock_read(&timer->clock), setting.value_ns);
    schedule(timer);
}

struct timer_setting timer_get(const struct timer *timer)
{
    struct timer_setting setting = {.interval_ns = timer->interval_ns};
    int64_t left_ns = timer->expiry_ns - guest_clock_read(&timer->clock);

    if (timer->state == TIMER_RUNNING)
        setting.value_ns = MAX(left_ns, 1);
    else if (timer->state == TIMER_EXPIRED && timer->interval_ns)
        setting.value_ns = timer->interval_ns + left_ns % timer->interval_ns;
    return setting;
}

uint64_t timer_forward(struct timer *timer)
{
    if (timer->state != TIMER_EXPIRED)
        return 0;
    if (!timer->interval_ns) {
        timer->state = TIMER_IDLE;
        return 1;
    }
    uint64_t missed = (guest_clock_read(&timer->clock) - timer->expiry_ns) / timer->interval_ns;

    timer->expiry_ns =
        add_saturating(timer->expiry_ns + missed * timer->interval_ns, timer->interval_ns);
    timer->state = TIMER_RUNNING;
    schedule(timer);
    return missed + 1;
}
