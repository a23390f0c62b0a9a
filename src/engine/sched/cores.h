/* The virtual cores, each with its own clock. A runnable thread takes an idle core that its
 * affinity allows, or else joins one queue, from which cores take threads round robin. */
#pragma once

#include "engine/sched/schedule.h"

/* Lives in shared memory. */
struct core {
    struct thread *thread; /* null when idle */
    uint64_t ticks;        /* its clock; during a quantum, as of the start */
    uint64_t due_ticks;    /* the place of its next event in the order: see turn.h */
    uint64_t owed_user_ticks, owed_system_ticks; /* for a quantum whose event is still to come */
    uint64_t slice_end_ticks;
    uint64_t user_ticks, system_ticks; /* over all its threads */
    uint64_t nudged_ticks;             /* when its spinner has to look again; 0 if it has none */
    bool is_flying;                    /* see flight.h */
    bool is_parked;                    /* see spin.h */
};

extern struct core cores[ENGINE_MAX_CORES];

/* In no particular order. */
extern struct core *busy_cores[ENGINE_MAX_CORES];
extern uint32_t busy_core_count;
extern uint64_t cores_dismissals;

/* Gives the thread a core or a place in the queue, from `ready_ticks` on. One that `jumps_queue`
 * has a core's slice cut for it. */
void cores_admit(struct thread *thread, bool jumps_queue);

/* Takes the thread's core away, which goes to the next in the queue; or its place in the queue. */
void cores_dismiss(struct thread *thread);

/* Whether a thread in the queue could have the core now. */
bool core_is_wanted(const struct core *core);
bool core_suits(const struct core *core, const struct thread *thread);
void core_start_slice(struct core *core);

/* Moves the core's clock on, at the cost of its thread. */
void core_charge(struct core *core, uint64_t user_ticks, uint64_t system_ticks);

/* After a change of the thread's affinity. One that runs moves at its next event. */
void cores_reconsider(struct thread *thread);

uint32_t cores_queue_length(void);

/* The seeded choices of the scheduler. */
void cores_init(void);
uint64_t cores_draw(uint64_t limit);
