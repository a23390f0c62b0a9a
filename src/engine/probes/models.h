/* The simulated processor: caches, TLBs and a branch predictor, one of each for the whole run. Only
 * the parts that the wanted counters need are run. They see all that runs, counted or not. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

/* Gives the `enum watch` bits that the models need: 0 if there is nothing to run. */
unsigned models_init(void);

/* Whether stretches need their lines, and so must keep within two. */
bool models_watch_fetches(void);
uint32_t models_line_number(uint32_t owner, guest_addr address);

/* Adds all but the instructions and system calls. The charges hold until the next call. */
void models_run(const struct span *span, struct tally *tally);
