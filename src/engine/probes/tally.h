/* The counters that probes keep, and how the sums among them are made. */
#pragma once

#include "engine/probes/state.h"

/* Events at one instruction that its stretch does not tell beforehand. */
struct charge {
    uint32_t slot;
    enum counter counter;
    uint64_t count;
};

/* What one span came to. */
struct tally {
    uint64_t counts[COUNTER_COUNT];
    const struct charge *charges; /* stretch by stretch; only for a profile */
    size_t charge_count;
};

/* The wanted counters, and those that they are sums of. */
uint32_t tally_needed_counters(void);

/* Sets the counters that are sums of others. */
void tally_derive(uint64_t counts[COUNTER_COUNT]);

/* Derives, then adds the wanted counters to `costs`, which has a place for each. */
void tally_add_wanted(uint64_t *costs, uint64_t counts[COUNTER_COUNT]);

static inline size_t tally_wanted_count(void)
{
    return __builtin_popcount(probe_settings->counters);
}
