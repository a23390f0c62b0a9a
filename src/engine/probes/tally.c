#include "engine/probes/tally.h"

#include <stdlib.h>

#include "base/alloc.h"

/* The weights of KCachegrind's cycle estimate. */
enum {
    FIRST_LEVEL_MISS_CYCLES = 10,
    LAST_LEVEL_MISS_CYCLES = 100,
    BRANCH_MISS_CYCLES = 10,
};

struct tally *tally_opened;
bool tally_keeps_charges;
static VECTOR(struct charge) charges;

void tally_open(struct tally *tally)
{
    tally_opened = tally;
    charges.count = tally->charge_count;
}

/* One `rep` instruction can miss without end. */
void tally_keep_charge(struct charge charge)
{
    for (size_t i = charges.count; i-- > 0 && charges.items[i].slot == charge.slot;)
        if (charges.items[i].counter == charge.counter) {
            charges.items[i].count += charge.count;
            return;
        }
    VECTOR_PUSH(&charges, charge);
}

static int compare_slots(const void *one, const void *other)
{
    return (int)(((const struct charge *)one)->slot - ((const struct charge *)other)->slot);
}

void tally_close(void)
{
    if (charges.count)
        qsort(charges.items, charges.count, sizeof *charges.items, compare_slots);
    tally_opened->charges = charges.items;
    tally_opened->charge_count = charges.count;
}

uint64_t tally_needed_counters(void)
{
    uint64_t needed = probe_settings->counters;

    if (needed & COUNTER_BIT(ESTIMATED_CYCLES))
        needed |= COUNTER_BIT(LL_MISSES) | COUNTER_BIT(BRANCH_MISSES);
    /* The last level holds both code and data, so any of its misses needs the whole hierarchy. */
    if (needed & (COUNTER_BIT(LL_MISSES) | COUNTER_BIT(LL_FETCH_MISSES) |
                  COUNTER_BIT(LL_LOAD_MISSES) | COUNTER_BIT(LL_STORE_MISSES)))
        needed |= COUNTER_BIT(LL_MISSES) | COUNTER_BIT(LL_REFERENCES);
    if (needed & COUNTER_BIT(LL_REFERENCES))
        needed |= COUNTER_BIT(I1_MISSES) | COUNTER_BIT(D1_LOAD_MISSES);
    return needed;
}

void tally_derive(uint64_t counts[COUNTER_COUNT])
{
    counts[COUNTER_LL_REFERENCES] = counts[COUNTER_I1_MISSES] + counts[COUNTER_D1_LOAD_MISSES] +
                                    counts[COUNTER_D1_STORE_MISSES];
    counts[COUNTER_LL_MISSES] = counts[COUNTER_LL_FETCH_MISSES] + counts[COUNTER_LL_LOAD_MISSES] +
                                counts[COUNTER_LL_STORE_MISSES];
    counts[COUNTER_ESTIMATED_CYCLES] = counts[COUNTER_INSTRUCTIONS] +
                                       FIRST_LEVEL_MISS_CYCLES * counts[COUNTER_LL_REFERENCES] +
                                       LAST_LEVEL_MISS_CYCLES * counts[COUNTER_LL_MISSES] +
                                       BRANCH_MISS_CYCLES * counts[COUNTER_BRANCH_MISSES];
    counts[COUNTER_USER_CYCLES] = 0;
    for (enum cycle_part part = 0; part < USER_PART_COUNT; part++)
        counts[COUNTER_USER_CYCLES] += counts[COUNTER_FIRST_PART + part];
    counts[COUNTER_CYCLES] = counts[COUNTER_USER_CYCLES] + counts[COUNTER_KERNEL_CYCLES];

    bool by_cycles = probe_settings->clock_follows_cycles;

    counts[COUNTER_USER_TIME] =
        counts[by_cycles ? COUNTER_USER_CYCLES : COUNTER_INSTRUCTIONS] + counts[COUNTER_SPIN_TIME];
    counts[COUNTER_SYSTEM_TIME] =
        counts[COUNTER_KERNEL_TICKS] + (by_cycles ? counts[COUNTER_KERNEL_CYCLES] : 0);
    counts[COUNTER_TASK_TIME] = counts[COUNTER_USER_TIME] + counts[COUNTER_SYSTEM_TIME];
    counts[COUNTER_DURATION] = counts[COUNTER_TASK_TIME];
    for (enum activity wait = ACTIVITY_CORE_WAIT; wait < ACTIVITY_COUNT; wait++)
        counts[COUNTER_DURATION] += counts[counter_of_activity(wait)];
}

void tally_add_wanted(uint64_t *costs, uint64_t counts[COUNTER_COUNT])
{
    tally_derive(counts);
    for (uint64_t left = probe_settings->counters; left; left &= left - 1)
        *costs++ += counts[__builtin_ctzl(left)];
}

bool tally_any_cost(const uint64_t *costs)
{
    for (size_t i = 0; i < tally_wanted_count(); i++)
        if (costs[i])
            return true;
    return false;
}

void tally_scale_cycles(uint64_t *costs, struct cycle_scale *scale)
{
    uint64_t change[COUNTER_COUNT] = {0};

    if (!scale->weighted)
        return;

    uint64_t weighted =
        costs[__builtin_popcountl(probe_settings->counters & (COUNTER_BIT(USER_CYCLES) - 1))];
    unsigned __int128 product = (unsigned __int128)weighted * scale->counted + scale->carried;

    scale->carried = product % scale->weighted;
    change[COUNTER_FIRST_PART] = (uint64_t)(product / scale->weighted) - weighted;
    tally_add_wanted(costs, change);
}
