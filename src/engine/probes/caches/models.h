/* The simulated processor: caches, TLBs and a branch predictor, one of each for the whole run. Only
 * the parts that the wanted counters need are run. They see all that runs, counted or not. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

/* Gives the `enum watch` bits that the models need: 0 if there is nothing to run. */
unsigned models_init(void);

/* Whether a stretch must keep within two lines of the instruction cache. */
bool models_watch_fetches(void);

void models_add_stretch(uint32_t index);

/* Adds all but the instructions and system calls. The charges hold until the next call. */
void models_run(const struct span *span, struct tally *tally);

/* Instead of spans: see line_log.h. Running gives the misses. */
bool models_need_only_lines(void);
uint64_t models_run_lines(const uint32_t *entries, size_t count);
