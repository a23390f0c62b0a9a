/* The clocks that a guest can name, and timers on them. */
#pragma once

#include "engine/task/process.h"

struct guest_clock {
    int64_t offset_ns;       /* from the monotonic clock, unless it measures CPU time */
    struct process *process; /* whose CPU time it measures, or null */
    struct thread *thread;   /* null for the whole process */
    bool user_only;
};

/* Returns 0 or -EINVAL. The clock holds no references. */
long guest_clock_find(int id, struct guest_clock *clock);
bool guest_clock_has_timers(int id);
int64_t guest_clock_read(const struct guest_clock *clock);

/* When a sleep of the current thread really ends. As in Linux, its timer slack keeps a loop of tiny
 * sleeps from running a million times a second. */
int64_t timer_add_slack(int64_t deadline_ns);

/* Lives in shared memory. A periodic timer does not start again by itself, but when whoever hears
 * of it calls `timer_forward`: so one that nobody heeds costs nothing, and hides no deadlock. */
struct timer {
    struct guest_clock clock;
    int64_t expiry_ns, interval_ns;
    enum {
        TIMER_IDLE,
        TIMER_RUNNING,
        TIMER_EXPIRED,
    } state;
    void (*expire)(struct timer *timer); /* under the rules for an alarm's `ring` */
    struct alarm alarm;
    struct list_node parked;
};

/* A time of 0 means stopped. */
struct timer_setting {
    int64_t value_ns, interval_ns;
};

void timer_init(struct timer *timer, const struct guest_clock *clock,
                void (*expire)(struct timer *timer));
void timer_destroy(struct timer *timer);

/* A time that has passed expires at once. */
void timer_set(struct timer *timer, struct timer_setting setting, bool absolute);
struct timer_setting timer_get(const struct timer *timer);

/* Returns how often the timer has expired since the last call, and starts its next period. */
uint64_t timer_forward(struct timer *timer);

/* CPU-time timers are parked while nothing could advance their clock. Call when `process` runs. */
void timer_resume_parked(struct process *process);
