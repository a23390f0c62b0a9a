/* A trace's windows over the counted instructions, and the records of those inside them. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

/* The `enum watch` bits that the trace needs now. `may_count` says whether the running thread can
 * count instructions before it next returns from translated code. */
unsigned trace_wanted(bool may_count);

/* Takes counted instructions that were not logged, and so lie outside the window. */
void trace_pass(uint64_t count);

void trace_add(struct probe_thread *thread, const struct span *span, const struct tally *tally);
bool trace_is_full(void);
void trace_finish(void);
