/* The scheduler's part of a thread. */
#pragma once

#include "engine/sched/wait.h"
#include "protocol/engine.h"

struct thread;

/* See spin.h. */
struct spin {
    uint64_t began_ticks, turned_ticks; /* its first and last turn; 0 unless it spins */
    uint64_t last_state;                /* at the end of its last quantum */
    uint64_t known_address;             /* at which it last spun for certain */
    uint32_t patience, waited;          /* in quanta, between two looks */
    bool is_suspect, is_certain;
};

/* Zeroed memory is a thread that has not started. */
struct schedule {
    struct list_node in_run_queue;
    struct host_process *host;
    struct thread_context *context; /* private to `host` */
    void (*begin)(void);
    struct engine_row *row;

    const uint64_t *affinity; /* a bit for each core */
    struct core *core;        /* or null */
    uint32_t last_core;
    uint64_t ready_ticks;         /* off a core: the earliest time at which it can go on */
    uint64_t reading_ticks;       /* when it last read the clock */
    uint64_t usual_quantum_ticks; /* lately; only for speed */
    struct spin spin;

    struct list waits;
    struct alarm timeout;
    const char *waits_for; /* null unless blocked */
    bool interruptible;
    long wait_result;
    int syscall_number;      /* of the call it is in or last made */
    enum activity wait_kind; /* of that call */

    enum activity activity;
    uint64_t activity_ticks;           /* since when */
    uint64_t user_ticks, system_ticks; /* its CPU time, up to its core's clock */
    uint64_t queued_ticks;
    uint64_t switches, preemptions; /* how often it gave up its core to wait, and otherwise */
    bool attention;                 /* it has to act on a signal, stop or die */
    bool dying;
};

/* The scheduler knows no more of a thread than its first member. */
static inline struct schedule *schedule_of(const struct thread *thread)
{
    return (struct schedule *)thread;
}

/* The thread whose event is being handled. */
extern struct thread *current;
