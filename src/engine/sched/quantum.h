/* A quantum is a thread's run on its core, up to its next system call or the end of a budget. Once
 * begun, it is changed by nothing but shared memory: a signal or a preemption lands at its end.
 *
 * Its length bounds how far one core's writes run ahead of another's reads. So it is long for a
 * thread that shares memory with no other core, and for one that does it shrinks whenever threads
 * meet: when one spins, or waits briefly for a lock.
 *
 * The event that ends a quantum is due at that time, unless it is *local*: it tells no other
 * process anything, and nobody could tell if it had come sooner. Such an event is due when its
 * quantum began. This is the lookahead that lets the host run two quanta at once, since the order
 * is known before their ends are. A local system call also takes a short lease, within which more
 * of them need not wait. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/sched/cores.h"

struct quantum {
    struct thread *thread;
    uint64_t start_ticks, budget_ticks;
    bool shares_memory; /* with another busy core, so reading the clock has to end it */
    bool has_flown;     /* see flight.h */
    bool is_alone;
    uint64_t lease_end_ticks; /* or 0 */
};

/* Both are for the current thread. The second returns once the event is due, with the time charged.
 */
void quantum_begin(struct quantum *quantum);
void quantum_end(const struct quantum *quantum, const struct stop *stop, bool is_local,
                 uint64_t user_ticks, uint64_t system_ticks);

bool threads_may_share_memory(const struct thread *one, const struct thread *other);

/* The thread has just seen another's write, for which it spun; or has woken one that waited. */
void quantum_note_hand_over(const struct thread *thread, uint64_t ticks);
void quantum_note_wake(const struct thread *waker, const struct thread *woken,
                       uint64_t waited_ticks);
