/* Starts the engine as protocol/engine.h describes. */
#pragma once

#include "exact/exact.h"

/* Sets `record`, `feed` and `engine_pid`. If the engine cannot start, the outcome says why, and
 * `engine_pid` stays 0. */
void launch_engine(struct exact_run *run);

/* Sets how the run ended, for an end that the engine could not record. */
void launch_set_end(struct exact_run *run, enum engine_end end, const char *format, ...)
    PRINTF_LIKE(3);
