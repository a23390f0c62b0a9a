/* Follows one thread from stretch to stretch, and from stack to stack. A profile has one walk for
 * each thread, and --function has another.
 *
 * Most turns are plain calls and returns. An instruction that loads the stack pointer is a *load*,
 * and only a load can lead to another stack. Whether it did shows where the next return or jump
 * lands: in a frame of this stack (longjmp, an exception), of a parked one, or in neither. */
#pragma once

#include "engine/probes/span.h"
#include "engine/probes/stacks/call_stack.h"

/* What a turn needs of a stretch, kept small. */
struct brief {
    uint32_t function : 27, branch : 3, loads_stack : 1;
    uint32_t is_entry : 1; /* of its function */
    uint32_t inlining;
};

/* How a thread came to where it is. */
struct arrival {
    uint32_t from; /* a site */
    enum {
        BY_JUMP, /* or by a return that is done with */
        BY_CALL,
        BY_LEAP, /* a return or jump that leaves the top frame in some other way */
    } manner;
    uint64_t height; /* of the stack pointer afterwards; 0 if it is not logged */
};

struct stack_load {
    uint64_t height;      /* beforehand; 0 if none is pending */
    guest_addr goroutine; /* that Go's scheduler is resuming, or 0 */
};

struct stack_walk {
    struct call_stack *stack;
    struct arrival arrival;
    struct stack_load load;
    bool is_counted;
    const struct probe_thread *thread;
    struct parking *parking;
    struct {
        struct stack_load load;
        guest_addr stack_pointer;
    } interrupted; /* by the last signal */
};

extern struct brief *walk_briefs;

void walk_init(void);
void walk_add_stretch(uint32_t index);

/* `parent` is that of the thread which forked this one, or null. */
struct stack_walk *walk_begin(const struct probe_thread *thread, bool has_graph,
                              const struct stack_walk *parent);
void walk_end(struct stack_walk **walk); /* which may be null, and is afterwards */

/* Comes to the thread's next instruction before that is in the log. */
void walk_arrive_early(struct stack_walk *walk, const struct origin *origin);

void walk_enter_signal(struct stack_walk *walk, const struct handler_entry *entry);
void walk_leave_signal(struct stack_walk *walk, guest_addr stack_pointer);

/* The rare cases of the two functions below. */
void walk_jump(struct stack_walk *walk, uint32_t function, struct arrival arrival);
void walk_leap(struct stack_walk *walk, struct brief to, struct arrival arrival);
void walk_prepare_odd_call(struct stack_walk *walk, uint64_t height);
struct arrival walk_load(struct stack_walk *walk, const struct span *span, uint32_t from,
                         size_t slot);

ALWAYS_INLINE void walk_arrive(struct stack_walk *walk, struct brief to, struct arrival arrival)
{
    if (arrival.manner == BY_CALL)
        call_stack_push(walk->stack, to.function, arrival.from, arrival.height, 0,
                        walk->is_counted);
    else if (UNLIKELY(arrival.manner == BY_LEAP))
        walk_leap(walk, to, arrival);
    else if (to.function != walk->stack->top->function)
        walk_jump(walk, to.function, arrival);
}

/* Leaves the stretch `from`, whose last op is at `slot`. */
ALWAYS_INLINE struct arrival walk_depart(struct stack_walk *walk, const struct span *span,
                                         uint32_t from, size_t slot)
{
    struct brief brief = walk_briefs[from];
    struct call_stack *stack = walk->stack;

    if (brief.branch < BRANCH_CALL)
        return UNLIKELY(brief.loads_stack) ? walk_load(walk, span, from, slot)
                                           : (struct arrival){from, BY_JUMP, 0};

    uint64_t height = stack_height(walk->thread, span_value(span, PLANE_STACK, slot));
    bool is_odd = height > stack->top->height || walk->load.height;

    if (brief.branch <= BRANCH_INDIRECT_CALL) {
        if (UNLIKELY(is_odd))
            walk_prepare_odd_call(walk, height);
        return (struct arrival){from, BY_CALL, height - sizeof(guest_addr)};
    }
    if (brief.branch == BRANCH_INDIRECT_JUMP)
        return (struct arrival){from, is_odd ? BY_LEAP : BY_JUMP, height};
    if (UNLIKELY(height != stack->top->height))
        return (struct arrival){from, BY_LEAP, height + sizeof(guest_addr)};
    do
        call_stack_pop(stack);
    while (stack->top->height == height);
    walk->load.height = 0;
    return (struct arrival){from, BY_JUMP, 0};
}
