/* Whether a thread is inside a function of --function: from its first instruction until the stack
 * pointer rises above its return address, by a return, a longjmp or an exception. */
#pragma once

#include "engine/probes/span.h"

struct scope_part {
    size_t end;
    guest_addr function_stack; /* the thread's, once it has come to `end` */
};

/* The longest first part of the span, perhaps empty, in which the thread neither enters nor leaves.
 */
struct scope_part function_scope_part(struct probe_thread *thread, const struct span *span);
