/* The modelled caches and TLBs. Each core has its first two levels, and all share the third.
 *
 * Prefetching is not simulated, only its effect: a miss that a prefetcher would have foreseen waits
 * for bandwidth alone. */
#pragma once

#include "engine/memory/guest.h"
#include "engine/probes/caches/cache.h"
#include "engine/probes/cycles/timing.h"
#include "protocol/engine.h"

enum {
    LINE_SHIFT = 6,
    FIRST_LEVEL_SETS = 64,
    FIRST_LEVEL_WAYS = 8,
    LOAD_LATENCY = 9 * CYCLE / 2,
    MISSES_IN_FLIGHT = 12,
    RECENT_MISSES = 128,
};

struct hierarchy {
    uint64_t data[FIRST_LEVEL_SETS][FIRST_LEVEL_WAYS]; /* lines, the most recently used first */
    struct ordered_cache code, second, first_tlb, second_tlb;
    struct recent_miss {
        uint64_t line, arrival;
    } recent[RECENT_MISSES];
    uint64_t in_flight[MISSES_IN_FLIGHT], miss_count;
    uint64_t bus_free[CYCLE_PART_COUNT], walker_free;
};

/* When a line is there, and what it waited for. */
struct line_arrival {
    uint64_t time;
    enum cycle_part cause;
};

/* What an instruction has missed so far, for its own prefetcher. */
struct stride {
    uint64_t last_line;
    int64_t step;
};

void hierarchy_init_shared(void);
void hierarchy_init(struct hierarchy *hierarchy);

/* Makes the line the most recently used in the first level, and says whether it was there. */
static inline bool hierarchy_hits(struct hierarchy *hierarchy, uint64_t line)
{
    uint64_t *set = hierarchy->data[line % FIRST_LEVEL_SETS], carried = set[0];

    if (LIKELY(carried == line))
        return true;
    set[0] = line;
    for (unsigned way = 1; way < FIRST_LEVEL_WAYS; way++) {
        uint64_t displaced = set[way];

        set[way] = carried;
        if (displaced == line)
            return true;
        carried = displaced;
    }
    return false;
}

/* For a line that missed there. Its instruction issued at `issued`, and had its address at `start`.
 * With a null `stride` it is sure to be foreseen. It stands for `weight` lines. */
struct line_arrival hierarchy_miss(struct hierarchy *hierarchy, guest_addr address,
                                   struct stride *stride, uint64_t issued, uint64_t start,
                                   unsigned weight);

/* Takes the line out of the core's own caches. */
void hierarchy_drop(struct hierarchy *hierarchy, uint64_t line);

/* How long fetching from another line holds up the instructions. */
uint64_t hierarchy_fetch(struct hierarchy *hierarchy, cache_key key, bool is_next_line);
