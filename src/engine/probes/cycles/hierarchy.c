#include "engine/probes/cycles/hierarchy.h"

#include <stdlib.h>

#include "engine/memory/residence.h"
#include "engine/memory/shared.h"
#include "engine/probes/origin.h"

enum {
    PAGE_SHIFT = 12,
    ENTRIES_SHIFT = 3, /* of a page table, in a line */
    LONGEST_STRIDE_LINES = 32,

    /* A sampled run sees few of the lines that it uses. So the third level also holds the pages
     * that came in last, which are known exactly; and the second holds the very last, which the
     * kernel has just cleared. */
    FRESH_PAGES = 3072,
    FRESHEST_PAGES = 64,

    SECOND_TLB_LATENCY = 7 * CYCLE,
    WALK_LATENCY = 16 * CYCLE,
    WALK_OCCUPANCY = 12 * CYCLE,
    NEXT_LINE_SHARE = 4, /* a fetch that runs straight on is foreseen, and waits for this part */
};

static const struct level {
    uint32_t latency, occupancy, fetch_stall;
} LEVELS[CYCLE_PART_COUNT] = {
    [CYCLES_L2] = {14 * CYCLE, 5 * CYCLE / 2, 8 * CYCLE},
    [CYCLES_L3] = {55 * CYCLE, 6 * CYCLE, 30 * CYCLE},
    [CYCLES_MEMORY] = {220 * CYCLE, 13 * CYCLE, 0},
};

static RUN_SHARED struct ordered_cache third;

static struct ordered_cache create(uint64_t lines, uint32_t ways)
{
    return (struct ordered_cache){{lines / ways - 1, ways, 0},
                                  shared_alloc(lines * sizeof(uint64_t))};
}

void hierarchy_init_shared(void)
{
    third = create(6 * MIB >> LINE_SHIFT, 12);
}

void hierarchy_init(struct hierarchy *hierarchy)
{
    hierarchy->code = create(32 * KIB >> LINE_SHIFT, 16);
    hierarchy->second = create(768 * KIB >> LINE_SHIFT, 12);
    hierarchy->first_tlb = create(64, 4);
    hierarchy->second_tlb = create(2048, 8);
}

/* Real caches beyond the first go by physical pages, so strides of whole pages spread over their
 * sets. */
static uint64_t spread(uint64_t page)
{
    return page ^ page >> 4 ^ page >> 9 ^ page >> 17;
}

static uint64_t physical_line(uint64_t line)
{
    return spread(line >> (PAGE_SHIFT - LINE_SHIFT)) << (PAGE_SHIFT - LINE_SHIFT) |
           line % (1 << (PAGE_SHIFT - LINE_SHIFT));
}

/* `age` is that of the line's page. */
static enum cycle_part find_level(struct hierarchy *hierarchy, uint64_t line, uint32_t age)
{
    if (!ordered_cache_misses(&hierarchy->second, physical_line(line), 1))
        return CYCLES_L2;
    if (!ordered_cache_misses(&third, physical_line(line), 1))
        return CYCLES_L3;
    return age < FRESHEST_PAGES ? CYCLES_L2 : age < FRESH_PAGES ? CYCLES_L3 : CYCLES_MEMORY;
}

/* Gives when the address is known. */
static uint64_t translate(struct hierarchy *hierarchy, uint64_t page, uint64_t issued,
                          uint64_t start)
{
    if (!ordered_cache_misses(&hierarchy->first_tlb, spread(page), 1))
        return start;
    if (!ordered_cache_misses(&hierarchy->second_tlb, spread(page), 1))
        return start + SECOND_TLB_LATENCY;
    hierarchy->walker_free = MAX(hierarchy->walker_free, issued) + WALK_OCCUPANCY;
    return MAX(start + WALK_LATENCY, hierarchy->walker_free) +
           LEVELS[find_level(hierarchy, ~page >> ENTRIES_SHIFT, FRESHEST_PAGES)].latency;
}

static bool follows_recent_miss(const struct hierarchy *hierarchy, uint64_t line)
{
    return hierarchy->recent[(line - 1) % RECENT_MISSES].line == line - 1 ||
           hierarchy->recent[(line + 1) % RECENT_MISSES].line == line + 1;
}

static bool keeps_stride(struct stride *stride, uint64_t line)
{
    int64_t step = (int64_t)(line - stride->last_line);
    bool is_kept = labs(step - stride->step) <= 1 && labs(step) <= LONGEST_STRIDE_LINES;

    *stride = (struct stride){line, step};
    return is_kept;
}

struct line_arrival hierarchy_miss(struct hierarchy *hierarchy, guest_addr address,
                                   struct stride *stride, uint64_t issued, uint64_t start,
                                   unsigned weight)
{
    cache_key key = cache_key_of(origin_space_owner, address);
    uint64_t line = key >> LINE_SHIFT,
             translated = translate(hierarchy, key >> PAGE_SHIFT, issued, start);
    struct line_arrival arrival = {.cause = find_level(hierarchy, line, residence_age(address))};
    const struct level *level = &LEVELS[arrival.cause];
    uint64_t *bus_free = &hierarchy->bus_free[arrival.cause];
    bool is_strided = !stride || keeps_stride(stride, line);
    bool is_foreseen = !stride || follows_recent_miss(hierarchy, line) || is_strided;

    *bus_free = MAX(*bus_free, issued) + (uint64_t)weight * level->occupancy;
    if (is_foreseen) {
        arrival.time = MAX(start + LOAD_LATENCY + level->latency / 16, *bus_free);
    } else {
        uint64_t *buffer = &hierarchy->in_flight[hierarchy->miss_count++ % MISSES_IN_FLIGHT];

        *buffer = MAX(*buffer, issued) + level->latency;
        arrival.time = MAX(MAX(translated + level->latency, *buffer), *bus_free);
        if (translated - start > level->latency)
            arrival.cause = CYCLES_TLB;
    }
    hierarchy->recent[line % RECENT_MISSES] = (struct recent_miss){line, arrival.time};
    return arrival;
}

static void drop_from_set(uint64_t *set, unsigned ways, uint64_t line)
{
    for (unsigned way = 0; way < ways; way++)
        set[way] = set[way] == line ? 0 : set[way];
}

void hierarchy_drop(struct hierarchy *hierarchy, uint64_t line)
{
    const struct ordered_cache *second = &hierarchy->second;

    drop_from_set(hierarchy->data[line % FIRST_LEVEL_SETS], FIRST_LEVEL_WAYS, line);
    drop_from_set(&second->lines[cache_first_way(&second->shape, physical_line(line))],
                  second->shape.ways, physical_line(line));
}

uint64_t hierarchy_fetch(struct hierarchy *hierarchy, cache_key key, bool is_next_line)
{
    uint64_t line = key >> LINE_SHIFT;

    if (!ordered_cache_misses(&hierarchy->code, line, 1))
        return 0;
    return LEVELS[find_level(hierarchy, line, FRESHEST_PAGES)].fetch_stall /
           (is_next_line ? NEXT_LINE_SHARE : 1);
}
