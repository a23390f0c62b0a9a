/* Charges a thread's costs to the call graph, as it walks its stacks. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

/* `tally` is null for a span that is not counted. This does the work of `flat_add_executions` too.
 */
void call_costs_follow(struct probe_thread *thread, const struct span *span,
                       const struct tally *tally);

/* Comes to the thread's next instruction before that is in the log. */
void call_costs_arrive_early(struct probe_thread *thread, const struct origin *origin,
                             bool is_counted);

/* Charges the function that the thread is in. */
void call_costs_charge(struct probe_thread *thread, uint64_t counts[COUNTER_COUNT]);
