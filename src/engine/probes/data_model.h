/* The first-level data cache and the data TLB.
 *
 * A loop over each stretch's accesses would end unpredictably, at a cost above that of its work. So
 * the accesses of many stretches are first listed, with no branch, and then run in one loop. */
#pragma once

#include <string.h>

#include "engine/probes/span.h"

enum {
    LISTED_AT_ONCE = 8,
    LIST_LENGTH = 1024,
};

struct listed_access {
    uint32_t slot;   /* the stretch's */
    uint32_t offset; /* in bytes, among `stretch_accesses` */
};

extern struct listed_access data_model_list[LIST_LENGTH + LISTED_AT_ONCE];

void data_model_init(bool has_cache, bool has_tlb, bool feeds_last_level);

/* An irregular stretch has none even in an empty list. */
static inline bool data_model_has_room(const struct listed_access *end,
                                       const struct stretch_data *data)
{
    return (uintptr_t)end + data->access_count * sizeof *end <
           (uintptr_t)(data_model_list + LIST_LENGTH);
}

/* Lists a stretch's accesses at `end`, and gives the new end. */
ALWAYS_INLINE struct listed_access *data_model_add(struct listed_access *end, size_t slot,
                                                   const struct stretch_data *data)
{
    typedef uint64_t two_accesses __attribute__((vector_size(16)));
    const uint64_t next = (uint64_t)sizeof(struct data_access) << 32;
    uint64_t first = data->first_access + slot;
    two_accesses two = (two_accesses){first, first} + (two_accesses){0, next};
    struct listed_access *new_end = end + data->access_count;

#pragma GCC unroll 4
    for (unsigned i = 0; i < LISTED_AT_ONCE; i += 2, two += 2 * next) {
        __asm__("" : "+x"(two)); /* or the compiler copies it for each sum */
        memcpy(end + i, &two, sizeof two);
    }
    for (end += LISTED_AT_ONCE; UNLIKELY(end < new_end); end += 2, two += 2 * next)
        memcpy(end, &two, sizeof two);
    return new_end;
}

void data_model_run_list(const struct span *span, const struct listed_access *end);

/* For a stretch that is not listed. Charges the loads, stores and iterations that it lacks. */
void data_model_run_irregular(const struct span *span, size_t slot, const struct stretch *stretch);
