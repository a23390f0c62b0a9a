/* What the probes share among themselves. */
#pragma once

#include "base/list.h"
#include "engine/probes/memory.h"
#include "engine/probes/probes.h"

#define COUNTER_BIT(name) (1ULL << COUNTER_##name)

/* Logging begins this far ahead of a window: more than a thread runs without a return. */
#define APPROACH_INSTRUCTIONS (16 * MIB)

extern const struct probe_settings *probe_settings;
extern struct engine_outcome *probe_outcome;
extern uint64_t (*probe_ticks)(void);

/* The outermost call of an allocator that a thread is in. */
struct allocator_call {
    enum allocator allocator;
    uint64_t height; /* of its return address */
    uint64_t bytes;
    guest_addr answer;    /* where it stores the block's address, if so */
    guest_addr freed;     /* the block that it was given, or 0 */
    uint64_t freed_block; /* from `peaks_remove_block` */
};

struct probe_thread {
    struct list_node in_run;
    struct engine_row *row;
    uint64_t instructions; /* all that it has completed, counted or not */
    guest_addr alternate_base;
    uint64_t alternate_bytes;

    struct stack_walk *scope; /* for --function; null until needed */
    bool is_in_function;
    struct allocator_call allocating;
    struct thread_regions *regions;
    struct sampler *sampler;
    uint64_t unclocked_user, unclocked_kernel; /* cycles that the scheduler has yet to take */
    struct stack_walk *calls;                  /* for a call graph; null until needed */
    struct code_place place;                   /* for a profile: where it last stopped */
    bool has_place;
    uint64_t unplaced[COUNTER_COUNT]; /* charges from before it had one */
    uint32_t block;                   /* the basic block that it is in, for block vectors; or 0 */
};

/* Stack addresses, such that a deeper one is always lower, even on the alternate signal stack. */
static inline uint64_t stack_height(const struct probe_thread *thread, guest_addr stack)
{
    uint64_t offset = stack - thread->alternate_base;

    return offset < thread->alternate_bytes ? offset + 1 : stack;
}
