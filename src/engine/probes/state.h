/* What the probes share among themselves. */
#pragma once

#include "base/list.h"
#include "engine/probes/memory.h"
#include "engine/probes/probes.h"

#define COUNTER_BIT(name) (1ULL << COUNTER_##name)

extern const struct probe_settings *probe_settings;
extern struct engine_outcome *probe_outcome;
extern uint64_t (*probe_ticks)(void);

struct probe_thread {
    struct list_node in_run;
    struct engine_row *row;
    uint64_t instructions; /* all that it has completed, counted or not */
    guest_addr alternate_base;
    uint64_t alternate_bytes;

    guest_addr function_stack; /* where the chosen function's return address lies; 0 outside it */
    uint64_t last_height; /* of the stack, inside it; 0 in a new process, which may have its own */
    struct thread_regions *regions;
    struct sampler *sampler;
    uint64_t unclocked_user, unclocked_kernel; /* cycles that the scheduler has yet to take */
    struct call_stack *calls;                  /* null until needed */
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

/* For a return or jump that finds the stack at `height`, where a frame was known at `known`. Notes
 * in the outcome if those are two stacks. */
void stack_check_far_move(const struct probe_thread *thread, uint64_t known, uint64_t height);

static inline void stack_check_move(const struct probe_thread *thread, uint64_t known,
                                    uint64_t height)
{
    enum {
        NEAR_BYTES = 64 << 10
    };

    if (UNLIKELY(height - known + NEAR_BYTES > 2UL * NEAR_BYTES))
        stack_check_far_move(thread, known, height);
}
