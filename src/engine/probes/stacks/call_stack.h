/* The frames of one stack: a thread's, or a coroutine's.
 *
 * A frame lasts until the stack pointer rises above its return address. A jump into another
 * function is a tail call: it adds a frame of the same height, which ends with the one below. */
#pragma once

#include "engine/probes/profile/call_graph.h"
#include "engine/probes/tally.h"

/* Of a frame whose call was not seen. */
#define HEIGHT_UNKNOWN UINT64_MAX

enum {
    MOST_STACK_KEYS = 7
};

struct call_frame {
    uint64_t height; /* of its return address */
    uint32_t function;
    uint8_t jumps;  /* how many tail calls it is from the frame that was called */
    bool is_stub;   /* a jump out of it continues the call that entered it */
    bool has_moved; /* it made calls on another stack, whose heights say nothing of its own */
    uint8_t chosen; /* `enum chosen` bits */

    /* Only with a graph. */
    struct call_node *node, *own_node; /* with the inlined code that it is in, and without */
    struct call *call;                 /* that bears its cost */
    uint32_t inlining;
    uint32_t outer; /* the next frame down that is no recursive call */
};

/* Why --function counts while a frame lasts. */
enum chosen {
    CHOSEN_ENTERED = 1 << 0,
    CHOSEN_INLINED = 1 << 1,
};

struct call_stack {
    struct call_frame *frames, *top, *last; /* the first stands for the root */
    bool has_graph;
    bool has_moved_frames; /* now or earlier */
    uint32_t chosen_frames;
    guest_addr goroutine; /* Go's `g`, which outlasts a move of the stack; or 0 */
    uint64_t home_key;    /* if a thread began on it; or 0 */

    /* While no thread is on it: see parking.h. */
    struct list_node in_parking;
    uint64_t keys[MOST_STACK_KEYS];

    uint64_t spent[]; /* on it so far, for each wanted counter */
};

extern size_t call_stack_cost_count;

/* How many stacks have a chosen frame. */
extern size_t call_stacks_chosen;

struct call_stack *call_stack_create(bool has_graph);

/* For a new process, which has spent nothing. */
struct call_stack *call_stack_copy(const struct call_stack *original);

/* Ends all of its frames. */
void call_stack_free(struct call_stack *stack);

void call_stack_grow(struct call_stack *stack);
void call_stack_choose_top(struct call_stack *stack, unsigned chosen);
bool call_stack_has_function(const struct call_stack *stack, uint32_t function);

/* The frame in which `function` goes on with the stack pointer at `height`, or null. */
struct call_frame *call_stack_find(const struct call_stack *stack, uint32_t function,
                                   uint64_t height);

/* The stack was copied elsewhere, and its top frame is now at `height`. */
void call_stack_move(struct call_stack *stack, uint64_t height);

/* A call's cost is what was spent on the stack by its end, less what had been by its start. */
ALWAYS_INLINE void call_stack_add_spent(const struct call_stack *stack, struct call *call, int sign)
{
    call->costs[0] += sign * stack->spent[0];
    for (size_t i = 1; UNLIKELY(i < call_stack_cost_count); i++)
        call->costs[i] += sign * stack->spent[i];
}

ALWAYS_INLINE void call_stack_push(struct call_stack *stack, uint32_t function, uint32_t site,
                                   uint64_t height, unsigned jumps, bool is_counted)
{
    if (UNLIKELY(stack->top == stack->last))
        call_stack_grow(stack);

    struct call_frame *below = stack->top, *frame = below + 1;

    frame->height = height;
    frame->function = function;
    frame->jumps = jumps;
    frame->is_stub = frame->has_moved = false;
    frame->chosen = 0;
    if (stack->has_graph) {
        const struct edge *edge = call_graph_edge(below->node, site, function);
        struct call *call =
            LIKELY(edge->call)
                ? edge->call
                : call_graph_call(site, function, call_stack_has_function(stack, function));

        frame->node = frame->own_node = edge->to;
        frame->call = call;
        frame->inlining = FUNCTION_NONE;
        frame->outer = below->call->is_recursive ? below->outer : below - stack->frames;
        call->count += is_counted;
        __asm__("" ::: "memory"); /* or these two become one wide load, which stalls */
        call_stack_add_spent(stack, call, -1);
    }
    stack->top = frame;
}

ALWAYS_INLINE void call_stack_pop(struct call_stack *stack)
{
    if (stack->has_graph)
        call_stack_add_spent(stack, stack->top->call, 1);
    else if (UNLIKELY(stack->top->chosen))
        call_stack_choose_top(stack, 0);
    stack->top--;
}

static inline void call_stack_unwind(struct call_stack *stack, const struct call_frame *frame)
{
    while (stack->top > frame)
        call_stack_pop(stack);
}
