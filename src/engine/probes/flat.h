/* The profile's self costs, by instruction. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

void flat_add_executions(const struct span *span);
void flat_add_charges(const struct span *span, const struct tally *tally);

/* Sends a MESSAGE_SITE for each instruction that has a cost. */
void flat_finish(void);
