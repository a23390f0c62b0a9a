/* The stacks of one process that no thread is on. Each is found again by any of a few keys: the
 * stack pointers with which it may go on, or its goroutine.
 *
 * A coroutine that has ended looks like one that waits. It goes once its memory is used again, as
 * another stack is parked with one of its keys. */
#pragma once

#include "engine/probes/stacks/call_stack.h"

struct parking;

/* Each thread joins that of its process. The last to leave ends all parked stacks. */
struct parking *parking_join(uint32_t image, bool has_graph);
void parking_leave(struct parking *parking);

/* `height` is the stack pointer as the thread left. */
void parking_add(struct parking *parking, struct call_stack *stack, uint64_t height);
struct call_stack *parking_find(const struct parking *parking, uint64_t key);
void parking_remove(struct parking *parking, struct call_stack *stack);
