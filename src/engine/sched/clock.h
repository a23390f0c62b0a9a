/* The virtual clock: the time of the event that is being handled. It never runs backwards, though a
 * core may be ahead of it. All deadlines are on the monotonic clock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

#define NO_DEADLINE INT64_MAX

uint64_t clock_ticks(void);
int64_t clock_monotonic_ns(void);
int64_t clock_realtime_ns(void);
int64_t clock_elapsed_ns(void);         /* since the run began */
int64_t clock_realtime_offset_ns(void); /* realtime less monotonic; constant */
int64_t clock_gained_ns(void); /* what CLOCK_MONOTONIC reads beyond that, under a `clock_gain` */

/* Saturates at NO_DEADLINE. */
int64_t clock_deadline_after(int64_t duration_ns);

/* Lives in shared memory. Zeroed memory is an alarm that is not set. */
struct alarm {
    int64_t deadline_ns;
    uint64_t order; /* equal deadlines ring in the order in which they were set */
    size_t position;
    void (*ring)(struct alarm *alarm);
};

/* `ring` runs once, in whichever process then holds the baton: it may not block, touch guest memory
 * or rely on `current`. It may set the alarm again, for a later time. */
void alarm_set(struct alarm *alarm, int64_t deadline_ns, void (*ring)(struct alarm *alarm));
void alarm_cancel(struct alarm *alarm);
bool alarm_is_set(const struct alarm *alarm);

/* For the scheduler. */
void clock_init(void);
void clock_advance_to(uint64_t ticks); /* if that is later */
uint64_t clock_next_alarm_ticks(void); /* UINT64_MAX if there is none */
int64_t clock_elapsed_ns_at(uint64_t ticks);
void clock_ring_due_alarms(void);
