/* The modelled core. It simulates no queues, and keeps only the time at which each thing is ready:
 * each register, each unit, each recent store, and each place in the window of instructions in
 * flight. An instruction costs what it adds to the time at which all before it have retired. */
#pragma once

#include "engine/probes/span.h"

/* In parts of a cycle. */
struct spent {
    uint64_t instructions, copied_bytes;
    uint64_t time[USER_PART_COUNT];
};

/* Where taken branches went, as bits that several may share. */
struct footprint {
    uint64_t bits[32];
};

static inline size_t footprint_bit(guest_addr address)
{
    return (address ^ address >> 11) % (8 * sizeof(struct footprint));
}

void pipeline_init(void);

/* Runs the span on the running thread's core. With a `weight`, each op's time goes to its profile
 * so many times over, and `profile_before` gets the sum ahead of each slot. */
void pipeline_run(const struct span *span, struct footprint *footprint, uint64_t weight,
                  uint64_t *profile_before);

/* Sets the time that the core has spent since this was last called. */
void pipeline_take(struct spent *spent);
