/* Decides which instructions the pipeline sees, and prices the others by them.
 *
 * The start of a run is seen whole. After that each thread goes through a gap, a warm-up and a
 * measured window, over and over, with seeded lengths. Instructions outside the windows cost what
 * those in the last window did, and string instructions the same by the byte. Inside a function or
 * a region of interest they go by what was measured there.
 *
 * All of this changes only where the guest stops or enters such a part, so it owes nothing to the
 * translator. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

void sampler_init(uint64_t seed);
void sampler_end_thread(struct probe_thread *thread);

/* While it rests, instructions take no cycles and need no log. No thread may be running. */
void sampler_rest(bool rests);

/* How many instructions the thread may run before it is settled; and then, whether they have to be
 * logged. */
uint64_t sampler_plan_piece(struct probe_thread *thread);
bool sampler_wants_log(struct probe_thread *thread);

/* Where the thread was when its budget ran out, after it was settled. */
void sampler_look_at(struct probe_thread *thread, guest_addr address);

/* About how many instructions the thread runs in so many cycles. */
uint64_t sampler_instructions_in(struct probe_thread *thread, uint64_t cycles);

/* What the thread ran, with a log or without. `tally` is null unless a profile wants the span. */
void sampler_observe(struct probe_thread *thread, const struct span *span, struct tally *tally);
void sampler_pass(struct probe_thread *thread, uint64_t instructions, uint64_t copied_bytes);

/* Adds the cycles of all that to `counts`, and gives their sum. The thread then goes on in the
 * context with this `key`, which is 0 outside all parts of interest. */
uint64_t sampler_settle(struct probe_thread *thread, uint64_t key, uint64_t counts[COUNTER_COUNT]);

/* A profile has only the windows, each weighted by its gap. Gives the sum of what it has. */
uint64_t sampler_profiled_total(void);
