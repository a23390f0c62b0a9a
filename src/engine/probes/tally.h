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
    const struct charge *charges; /* in order; only if `tally_keeps_charges` */
    size_t charge_count;
    const uint64_t
        *cycles_before; /* by slot, weighted; only for a profile, and null outside the windows */
};

extern struct tally *tally_opened;
extern bool tally_keeps_charges;

/* Charges go to the open tally, in any order. They hold until another tally is opened. */
void tally_open(struct tally *tally);
void tally_close(void);
void tally_keep_charge(struct charge charge);

static inline void tally_charge(size_t slot, enum counter counter, uint64_t count)
{
    tally_opened->counts[counter] += count;
    if (UNLIKELY(tally_keeps_charges) && count)
        tally_keep_charge((struct charge){slot, counter, count});
}

/* The wanted counters, and those that they are sums of. */
uint64_t tally_needed_counters(void);

/* Sets the counters that are sums of others. */
void tally_derive(uint64_t counts[COUNTER_COUNT]);

/* Derives, then adds the wanted counters to `costs`, which has a place for each. */
void tally_add_wanted(uint64_t *costs, uint64_t counts[COUNTER_COUNT]);
bool tally_any_cost(const uint64_t *costs);

static inline size_t tally_wanted_count(void)
{
    return __builtin_popcountl(probe_settings->counters);
}

/* A profile's user cycles are weighted samples, and are scaled to add up to those that were
 * counted. */
struct cycle_scale {
    uint64_t weighted, counted, carried;
};

void tally_scale_cycles(uint64_t *costs, struct cycle_scale *scale);
