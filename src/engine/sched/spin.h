/* Threads that wait by running. Their turns are counted like any instructions, but each takes more
 * time the longer the thread has spun, so that there are few of them.
 *
 * A `pause` or a yield marks a turn. Without one, a thread whose quanta end alike is stepped
 * through a turn. If that changes no register and no memory, only another thread can end the loop:
 * its core is *parked*, and moves on in time until one has run. */
#pragma once

#include "engine/sched/schedule.h"

/* For the current thread, after each event. A `state` is a hash of the registers. */
void spin_note_turn(uint64_t address, uint64_t state);
void spin_note_idle_turn(uint64_t address);
void spin_note_work(void);

/* For a thread that has spent its budget: whether to look at once, before another can answer it. */
bool spin_deserves_look(struct thread *thread, uint64_t address, uint64_t state);

/* Whether the next quantum is only a look for spinning. */
static inline bool spin_is_suspected(const struct thread *thread)
{
    return schedule_of(thread)->spin.is_suspect;
}

/* The thread may have changed memory at about `ticks`, so those parked beside it look again. With a
 * null thread, all do. */
void spin_nudge_others(const struct thread *thread, uint64_t ticks);
void spin_nudge(struct thread *thread, uint64_t ticks);
