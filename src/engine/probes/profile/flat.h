/* The profile's self costs, by instruction. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

void flat_add_executions(const struct span *span);

/* For code that adds its own execution as it begins: the stretch came no further than `address`. */
void flat_cut_short(uint32_t index, guest_addr address);

void flat_add_at(struct code_place place, uint64_t counts[COUNTER_COUNT]);
void flat_add_charges(const struct span *span, const struct tally *tally);

/* Sends a MESSAGE_SITE for each instruction that has a cost. */
void flat_finish(void);
