/* SimPoint's basic block vectors: for each interval, the instructions that ran in each block.
 *
 * A block starts at the instruction after a branch, taken or not, and lasts until the next branch.
 * That is a fact of the guest's, which the translator's own blocks are not. */
#pragma once

#include "engine/probes/stretch.h"
#include "engine/probes/tally.h"

/* Whose instructions they are, and the charges of their span that are yet to be taken. */
struct vector_source {
    struct probe_thread *thread;
    const struct charge *charge, *charges_end;
};

/* Takes the ops from `begin` up to `end` of the stretch at `slot`. */
void block_vector_add(struct vector_source *source, size_t slot, struct stretch *stretch,
                      unsigned begin, unsigned end);

/* Ends the interval, unless it is empty. */
void block_vector_send(void);
