/* The timers that signal a process: interval timers, POSIX timers and RLIMIT_CPU. */
#pragma once

#include "engine/task/timer.h"

struct signal_timer {
    struct timer timer;
    struct signal_entry entry; /* signal 0 for SIGEV_NONE */
    struct process *process;
    struct thread *thread; /* for SIGEV_THREAD_ID, or null */
    int overrun;           /* of the last signal that was taken */
    struct list_node in_process;
};

/* `which` is ITIMER_REAL, ITIMER_VIRTUAL or ITIMER_PROF. */
struct timer *process_timers_interval(int which);

/* Returns the timer's id, or -EAGAIN. With no `value`, its signals carry the id. */
long process_timers_create(const struct guest_clock *clock, int signal, const union sigval *value,
                           struct thread *thread);
struct signal_timer *process_timers_find(int id);
void process_timers_delete(struct signal_timer *timer);

/* Call when RLIMIT_CPU may have changed. */
void process_timers_follow_limit(struct process *process);
void process_timers_exec(struct process *process);
void process_timers_free(struct process *process);
