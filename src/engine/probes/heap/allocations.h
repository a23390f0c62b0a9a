/* Follows calls of malloc and its kin, from the arguments and results in the log. Only the
 * outermost counts, so `new` that calls malloc is one allocation. A block is freed as its call
 * begins, and allocated as its call returns, so that another thread may have its address in
 * between. */
#pragma once

#include "engine/probes/span.h"

void allocations_init(void);
void allocations_add_stretch(uint32_t index);

/* Charges the open tally, at the allocator's return. */
void allocations_follow(struct probe_thread *thread, const struct span *span, bool is_counted);

/* Whether the result is read from memory, so that the log has to be read as soon as it returns. */
static inline bool allocator_answers_in_memory(enum allocator allocator)
{
    return allocator == ALLOCATOR_POSIX_MEMALIGN || allocator == ALLOCATOR_STRDUP;
}
