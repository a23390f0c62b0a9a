/* Follows a thread's calls, and charges its costs to the call graph.
 *
 * A frame lasts until the stack pointer rises above its return address, whether by a return, a
 * longjmp or an exception. A jump into another function is a tail call: it adds a frame that ends
 * with the one below it. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/tally.h"

void call_stack_init(void);
void call_stack_add_stretch(uint32_t index);

/* `tally` is null for a span that is not counted. This does the work of `flat_add_executions` too.
 */
void call_stack_follow(struct probe_thread *thread, const struct span *span,
                       const struct tally *tally);

/* Charges the function that the thread is in. */
void call_stack_charge(struct probe_thread *thread, uint64_t counts[COUNTER_COUNT]);

void call_stack_enter_signal(struct probe_thread *thread, guest_addr stack, bool is_counted);
void call_stack_leave_signal(struct probe_thread *thread);

void call_stack_fork(const struct probe_thread *parent, struct probe_thread *child);

/* Ends all of its frames. */
void call_stack_end(struct probe_thread *thread);
