/* SimPoint's basic block vectors: for each interval, the instructions that ran in each block.
 *
 * A block starts at the instruction after a branch, taken or not, and lasts until the next branch.
 * That is a fact of the guest's, which the translator's own blocks are not. */
#pragma once

#include "engine/probes/stretch.h"

/* Takes the ops from `begin` up to `end`. */
void block_vector_add(struct probe_thread *thread, struct stretch *stretch, unsigned begin,
                      unsigned end);

/* Ends the interval, unless it is empty. */
void block_vector_send(void);
