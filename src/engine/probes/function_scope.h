/* Whether a thread is inside a function of --function: while the stack that it is on has a frame of
 * that function, or a frame that is in an inlined copy of it. */
#pragma once

#include "engine/probes/span.h"

struct scope_part {
    size_t end;
    bool is_inside;   /* once the thread has come to `end` */
    bool has_entered; /* there, by the function's first instruction */
};

/* The longest first part of the span, perhaps empty, in which the thread neither enters nor leaves.
 */
struct scope_part function_scope_part(struct probe_thread *thread, const struct span *span);

/* Whether the thread's next instruction, which is not in the log yet, will be inside. */
bool function_scope_holds_at(struct probe_thread *thread, const struct origin *origin);
