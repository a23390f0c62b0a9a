#include "engine/sched/clock.h"

#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"

#define START_NS (MODEL_UPTIME_S * NS_PER_SECOND)

/* A deadline this far off (over a century) means "never", and jumping to it would overflow. */
#define NEVER_NS (INT64_MAX / 2)

static RUN_SHARED uint64_t ticks;

/* A binary heap, from index 1. */
static RUN_SHARED struct alarm **alarms;
static RUN_SHARED size_t alarm_count;
static RUN_SHARED uint64_t alarms_set;

void clock_init(void)
{
    ticks = START_NS * MODEL_TICKS_PER_NS;
}

uint64_t clock_ticks(void)
{
    return ticks;
}

int64_t clock_monotonic_ns(void)
{
    return (int64_t)(ticks / MODEL_TICKS_PER_NS);
}

int64_t clock_elapsed_ns_at(uint64_t at_ticks)
{
    return (int64_t)(at_ticks / MODEL_TICKS_PER_NS) - START_NS;
}

int64_t clock_elapsed_ns(void)
{
    return clock_elapsed_ns_at(ticks);
}

int64_t clock_realtime_offset_ns(void)
{
    return settings->epoch_s * NS_PER_SECOND + settings->epoch_ns - START_NS;
}

int64_t clock_gained_ns(void)
{
    return settings->clock_gain > 1 ? clock_elapsed_ns() * (settings->clock_gain - 1) : 0;
}

int64_t clock_realtime_ns(void)
{
    return clock_monotonic_ns() + clock_realtime_offset_ns();
}

int64_t clock_deadline_after(int64_t duration_ns)
{
    int64_t deadline_ns;

    return __builtin_add_overflow(clock_monotonic_ns(), duration_ns, &deadline_ns) ? NO_DEADLINE
                                                                                   : deadline_ns;
}

void clock_advance_to(uint64_t later_ticks)
{
    ticks = MAX(ticks, later_ticks);
}

static bool is_before(const struct alarm *one, const struct alarm *other)
{
    return one->deadline_ns != other->deadline_ns ? one->deadline_ns < other->deadline_ns
                                                  : one->order < other->order;
}

static void put(struct alarm *alarm, size_t position)
{
    alarms[alarm->position = position] = alarm;
}

/* Moves the hole at `position` up or down to where `alarm` belongs. */
static void settle(struct alarm *alarm, size_t position)
{
    for (; position > 1 && is_before(alarm, alarms[position / 2]); position /= 2)
        put(alarms[position / 2], position);
    for (size_t child; (child = 2 * position) <= alarm_count; position = child) {
        child += child < alarm_count && is_before(alarms[child + 1], alarms[child]);
        if (!is_before(alarms[child], alarm))
            break;
        put(alarms[child], position);
    }
    put(alarm, position);
}

bool alarm_is_set(const struct alarm *alarm)
{
    return alarm->position != 0;
}

void alarm_cancel(struct alarm *alarm)
{
    if (!alarm_is_set(alarm))
        return;

    struct alarm *last = alarms[alarm_count--];
    if (last != alarm)
        settle(last, alarm->position);
    alarm->position = 0;
}

void alarm_set(struct alarm *alarm, int64_t deadline_ns, void (*ring)(struct alarm *alarm))
{
    alarm_cancel(alarm);
    *alarm = (struct alarm){deadline_ns, alarms_set++, 0, ring};
    alarms = shared_realloc(alarms, (++alarm_count + 1) * sizeof(struct alarm *));
    settle(alarm, alarm_count);
}

uint64_t clock_next_alarm_ticks(void)
{
    if (alarm_count == 0 || alarms[1]->deadline_ns >= NEVER_NS)
        return UINT64_MAX;
    return (uint64_t)MAX(alarms[1]->deadline_ns, 0) * MODEL_TICKS_PER_NS;
}

void clock_ring_due_alarms(void)
{
    while (clock_next_alarm_ticks() <= ticks) {
        struct alarm *alarm = alarms[1];

        alarm_cancel(alarm);
        alarm->ring(alarm);
    }
}
