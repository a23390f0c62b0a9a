/* The order of a run's events. An event is all that the engine does for a thread between two
 * quanta, such as a system call, or else an alarm. One is handled at a time, and the one that is
 * due first goes first: so all that threads do to each other happens in the order of virtual time.
 */
#pragma once

#include "engine/sched/cores.h"
#include "engine/sched/scheduler.h"

void turn_init(const struct scheduler_hooks *given);

/* Lets every event that is due earlier be handled, and returns when the current thread has a core
 * and its event is due. `turn_leave` never returns. */
void turn_await(void);
_Noreturn void turn_leave(void);

/* Makes another core's thread the current one, if its event is the very next. */
bool turn_choose_other_core(void);

/* Gives the baton to the current thread's host process, which need not be this one. */
void turn_follow_current(void);

/* With the baton, and `current` a thread of this process. */
void turn_resume_current(void);

/* The core whose event is being handled, or null during an alarm. */
extern struct core *acting_core;
