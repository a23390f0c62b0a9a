/* The life of threads: starting, waiting, waking and ending. cores.h gives them cores, turn.h
 * orders what they do, and quantum.h lets them run.
 *
 * A host process is one address space. Its threads are green, and need not be of one guest process:
 * a vfork child lives in its parent's until it executes. Host processes share one table of host
 * descriptors, so a host descriptor number means the same in all of them. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/sched/schedule.h"

/* Only for a thread in this address space. */
struct cpu *thread_cpu(const struct thread *thread);

/* Makes `child` runnable in this address space, with a copy of the current registers that the
 * caller may then adjust. It runs `begin` ahead of the guest. Returns 0 or -EAGAIN. */
long scheduler_start_thread(struct thread *child, const uint64_t *affinity, void (*begin)(void));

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

/* Ends the slice: the threads that wait for this core get it first. */
void scheduler_yield(void);

/* A thread's CPU time as of now, with the part of its quantum that lies before that. */
uint64_t scheduler_user_ticks(const struct thread *thread);

/* From now on the clock does not jump: when every thread waits, the run is over. */
void scheduler_end_when_idle(void);

/* Whether nothing but the current thread could ever run, short of input from outside. */
bool scheduler_is_alone(void);

/* Says that the run did something that a hung one would not: output, a new process or an exit. */
void scheduler_note_progress(void);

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
void scheduler_start(struct thread *first, const uint64_t *affinity, void (*begin)(void *argument),
                     const struct scheduler_hooks *given);
uint64_t scheduler_signal_delay(void);

/* After each event: lets others have the core if the slice is spent. */
void scheduler_tick(void);

/* In the supervisor, when nothing runs any more. The first moves the clock to the run's end. */
void scheduler_finish(void);
void scheduler_finish_thread(struct thread *thread);
