/* Runs one guest thread at a time across the whole process tree, round robin by budget.
 *
 * A host process is one address space. Its threads are green, and need not be of one guest process:
 * a vfork child lives in its parent's until it executes. Host processes pass a baton, and share one
 * table of host descriptors, so a host descriptor number means the same in all of them. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/sched/wait.h"
#include "protocol/engine.h"

struct thread;

/* The scheduler's part of a thread. Zeroed memory is a thread that has not started. */
struct schedule {
    struct list_node in_run_queue;
    struct host_process *host;
    struct thread_context *context; /* private to `host` */
    void (*begin)(void);
    struct engine_row *row;
    struct list waits;
    struct alarm timeout;
    const char *waits_for; /* null unless blocked */
    bool interruptible;
    long wait_result;
    int syscall_number;                /* of the call it is in or last made */
    uint64_t user_ticks, system_ticks; /* its CPU time */
    uint64_t switches;                 /* how often it gave way to another thread */
    bool attention;                    /* it has to act on a signal, stop or die */
    bool dying;
};

/* The scheduler knows no more of a thread than its first member. */
static inline struct schedule *schedule_of(const struct thread *thread)
{
    return (struct schedule *)thread;
}

extern struct thread *current;

/* Only for a thread in this address space. */
struct cpu *thread_cpu(const struct thread *thread);

/* Makes `child` runnable in this address space, with a copy of the current registers that the
 * caller may then adjust. It runs `begin` ahead of the guest. Returns 0 or -EAGAIN. */
long scheduler_start_thread(struct thread *child, void (*begin)(void));

/* Moves a child that was just started into a copy of this address space. Returns 0, or -EAGAIN with
 * the child no longer known to the scheduler. */
long scheduler_fork(struct thread *child);

/* Takes the current thread out for good. `release`, if any, runs once the scheduler is done with
 * the thread, and may free it. A host process ends with its last thread. */
_Noreturn void scheduler_exit_thread(void (*release)(struct thread *thread));

/* For `wait_block`. */
long scheduler_block(int64_t deadline_ns, const char *what, bool interruptible);

/* Ends a wait with 0. Does nothing to a thread that is not blocked. */
void scheduler_wake(struct thread *thread);

/* Ends a wait with -ERESTARTSYS: any wait if `fatal`, or else an interruptible one. */
void scheduler_interrupt(struct thread *thread, bool fatal);

/* Ends the slice: every other runnable thread gets a turn first. */
void scheduler_yield(void);

/* From now on the clock does not jump: when every thread waits, the run is over. */
void scheduler_end_when_idle(void);

/* Whether nothing but the current thread could ever run, short of input from outside. */
bool scheduler_is_alone(void);

/* Says that the run did something that a hung one would not: output, a new process or an exit. */
void scheduler_note_progress(void);

bool scheduler_shares_memory(const struct thread *one, const struct thread *other);

/* Moves the current thread to an empty address space, where it runs `begin` and then the guest. */
_Noreturn void scheduler_replace_space(void (*begin)(void *argument), void *argument);

/* What the layers above do with a thread. */
struct scheduler_hooks {
    void (*resume)(const struct thread *thread); /* each time that it gets the baton */
    void (*run)(void);                           /* its life, once it has begun */
    void (*alert)(void);                         /* see outside.h */
    void (*end)(void);                           /* once `scheduler_end_when_idle` has come true */
};

/* For the run loop. `scheduler_start` forks the first host process, and returns in the supervisor.
 */
void scheduler_start(struct thread *first, void (*begin)(void *argument),
                     const struct scheduler_hooks *hooks);
uint64_t scheduler_budget(void);
void scheduler_charge(uint64_t user_ticks, uint64_t system_ticks);
uint64_t scheduler_signal_delay(void);

/* At a stopping point: rings what is due, and lets others run if the slice is spent. */
void scheduler_tick(void);
