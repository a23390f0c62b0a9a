/* A branch predictor with cachegrind's rules, so that the two can be compared. Returns and direct
 * jumps and calls are always predicted. */
#pragma once

#include "engine/probes/span.h"

void branch_model_init(bool predicts);
void branch_model_add_stretch(uint32_t index);

/* Adds the branches, and those that were mispredicted. */
void branch_model_run(const struct span *span, uint64_t counts[COUNTER_COUNT]);
