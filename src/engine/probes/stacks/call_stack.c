#include "engine/probes/stacks/call_stack.h"

#include <string.h>

#include "engine/memory/shared.h"

enum {
    FIRST_CAPACITY = 16 /* a Go program may have a million stacks */
};

RUN_SHARED size_t call_stack_cost_count, call_stacks_chosen;

static struct call_stack *allocate(bool has_graph)
{
    struct call_stack *stack =
        shared_alloc(sizeof *stack + has_graph * call_stack_cost_count * sizeof *stack->spent);

    stack->has_graph = has_graph;
    return stack;
}

static size_t capacity_of(const struct call_stack *stack)
{
    return stack->last + 1 - stack->frames;
}

static void set_frames(struct call_stack *stack, struct call_frame *frames, size_t depth,
                       size_t capacity)
{
    stack->frames = frames;
    stack->top = frames + depth;
    stack->last = frames + capacity - 1;
}

struct call_stack *call_stack_create(bool has_graph)
{
    struct call_stack *stack = allocate(has_graph);

    set_frames(stack, shared_alloc(FIRST_CAPACITY * sizeof *stack->frames), 0, FIRST_CAPACITY);
    stack->top->height = HEIGHT_UNKNOWN;
    if (has_graph) {
        stack->top->node = stack->top->own_node = call_graph_root;
        stack->top->call = call_graph_call(SITE_NONE, FUNCTION_NONE, false);
    }
    return stack;
}

struct call_stack *call_stack_copy(const struct call_stack *original)
{
    struct call_stack *stack = allocate(original->has_graph);
    size_t capacity = capacity_of(original);

    set_frames(stack, shared_copy(original->frames, capacity * sizeof *stack->frames),
               original->top - original->frames, capacity);
    stack->chosen_frames = original->chosen_frames;
    call_stacks_chosen += stack->chosen_frames != 0;
    /* `clone` may give the child a stack of its own. */
    stack->top->has_moved = stack->has_moved_frames = true;
    return stack;
}

void call_stack_free(struct call_stack *stack)
{
    call_stack_unwind(stack, stack->frames);
    shared_free(stack->frames);
    shared_free(stack);
}

void call_stack_grow(struct call_stack *stack)
{
    size_t depth = stack->top - stack->frames, capacity = 2 * capacity_of(stack);

    set_frames(stack, shared_realloc(stack->frames, capacity * sizeof *stack->frames), depth,
               capacity);
}

void call_stack_choose_top(struct call_stack *stack, unsigned chosen)
{
    call_stacks_chosen -= stack->chosen_frames != 0;
    stack->chosen_frames += (chosen != 0) - (stack->top->chosen != 0);
    call_stacks_chosen += stack->chosen_frames != 0;
    stack->top->chosen = chosen;
}

bool call_stack_has_function(const struct call_stack *stack, uint32_t function)
{
    for (const struct call_frame *frame = stack->top; frame > stack->frames;
         frame = &stack->frames[frame->outer])
        if (frame->function == function)
            return true;
    return false;
}

/* Compiled code has no bounds, so any of it may be the same function. */
static bool runs(const struct call_frame *frame, uint32_t function)
{
    for (const struct call_frame *link = frame - frame->jumps; link <= frame; link++)
        if (link->function == function ||
            (functions[link->function].is_in_memory && functions[function].is_in_memory))
            return true;
    return false;
}

struct call_frame *call_stack_find(const struct call_stack *stack, uint32_t function,
                                   uint64_t height)
{
    for (struct call_frame *frame = stack->top; frame > stack->frames; frame--) {
        if (frame->height < height)
            continue;
        if ((frame == stack->top || frame[1].height < height ||
             (frame->has_moved && frame[1].height > frame->height)) &&
            runs(frame, function))
            return frame;
        if (!stack->has_moved_frames)
            break;
    }
    return NULL;
}

void call_stack_move(struct call_stack *stack, uint64_t height)
{
    uint64_t distance = height - stack->top->height;

    for (struct call_frame *frame = stack->top;
         frame->height != HEIGHT_UNKNOWN && (frame == stack->top || !frame->has_moved); frame--)
        frame->height += distance;
}
