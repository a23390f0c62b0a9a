/* The first-level data cache and the data TLB.
 *
 * A loop over each stretch's accesses would end unpredictably, at a cost above that of its work. So
 * the accesses of many stretches are first listed, with no branch, and then run in one loop. */
#pragma once

#include "engine/probes/span.h"

enum {
    LISTED_AT_ONCE = 8,
    LIST_LENGTH = 1024,
    /* Counts for a stretch with an access that cannot be listed, so that it never has room. */
    IRREGULAR_COUNT = LIST_LENGTH,
    STORES_SHIFT = 16,
};

/* The usual kind of `struct data_access`, in one word. */
struct listed_access {
    uint32_t in_log; /* once listed, from the first plane's first slot */
    int16_t displacement;
    uint8_t bytes;
    uint8_t ops_after_value : 7, loads : 1;
};

struct stretch_data {
    const struct listed_access *accesses;
    uint32_t access_count;
    uint32_t loads_and_stores; /* to be added up over one list */
};

extern struct stretch_data *data_model_stretches; /* by index */
extern struct listed_access data_model_list[LIST_LENGTH + LISTED_AT_ONCE];

void data_model_init(bool has_cache, bool has_tlb, bool feeds_last_level);
void data_model_add_stretch(uint32_t index);

static inline bool data_model_has_room(const struct listed_access *end,
                                       const struct stretch_data *data)
{
    return (uintptr_t)end + data->access_count * sizeof *end <
           (uintptr_t)(data_model_list + LIST_LENGTH);
}

/* Lists a stretch's accesses at `end`, and gives the new end. It copies more than there are. */
ALWAYS_INLINE struct listed_access *data_model_add(struct listed_access *end, size_t slot,
                                                   const struct stretch_data *data)
{
    typedef uint64_t two_accesses __attribute__((vector_size(16), aligned(8), may_alias));
    const two_accesses *from = (const two_accesses *)data->accesses;
    two_accesses *to = (two_accesses *)end;
    size_t count = data->access_count;

#pragma GCC unroll 4
    for (size_t i = 0; i < LISTED_AT_ONCE / 2; i++)
        to[i] = from[i] + slot;
    for (size_t i = LISTED_AT_ONCE / 2; UNLIKELY(2 * i < count); i++)
        to[i] = from[i] + slot;
    return end + count;
}

/* `loads_and_stores` is the sum of the listed stretches'. */
void data_model_run_list(const struct span *span, const struct listed_access *end,
                         uint32_t loads_and_stores);

/* For a stretch that has no room even in the list that has just been run. */
void data_model_run_irregular(const struct span *span, size_t slot, const struct stretch *stretch);
