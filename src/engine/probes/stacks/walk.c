#include "engine/probes/stacks/walk.h"

#include "engine/memory/shared.h"
#include "engine/probes/stacks/parking.h"

enum {
    /* A longer chain of tail calls, as between an interpreter's handlers, reuses its last frame. */
    MOST_JUMPS = 4,
    /* What a linkage stub pushes for the lazy binder. */
    BINDER_BYTES = 16,
    /* A load that comes no further than this from a known frame has not found another stack. */
    SMALLEST_STACK_BYTES = 1024,
    /* Compiled code loads the stack pointer all the time, and its frames are known less well. */
    SMALLEST_JIT_SWITCH_BYTES = 64 * KIB,
};

RUN_SHARED struct brief *walk_briefs;

void walk_init(void)
{
    walk_briefs = probe_alloc_table(MOST_STRETCHES * sizeof *walk_briefs);
    call_stack_cost_count = tally_wanted_count();
}

void walk_add_stretch(uint32_t index)
{
    const struct stretch *stretch = &stretches[index];

    walk_briefs[index] = (struct brief){
        .function = stretch->function - functions,
        .branch = stretch->branch,
        .loads_stack = stretch->ops[stretch->op_count - 1].loads_stack,
        .is_entry = stretch->offset == stretch->function->start.offset,
        .inlining = stretch->ops->inlining,
    };
}

/* No stack pointer is like it. */
static uint64_t home_key(const struct stack_walk *walk)
{
    return ~(uintptr_t)walk->thread->row;
}

struct stack_walk *walk_begin(const struct probe_thread *thread, bool has_graph,
                              const struct stack_walk *parent)
{
    struct stack_walk *walk = shared_alloc(sizeof *walk);

    *walk = parent ? *parent : (struct stack_walk){.arrival.from = SITE_NONE};
    walk->thread = thread;
    walk->parking = parking_join(thread->row->image, has_graph);
    walk->stack = parent ? call_stack_copy(parent->stack) : call_stack_create(has_graph);
    walk->stack->home_key = home_key(walk);
    return walk;
}

void walk_end(struct stack_walk **walk)
{
    if (!*walk)
        return;
    call_stack_free((*walk)->stack);
    parking_leave((*walk)->parking);
    shared_free(*walk);
    *walk = NULL;
}

static void push(struct stack_walk *walk, uint32_t function, uint32_t site, uint64_t height,
                 unsigned jumps)
{
    call_stack_push(walk->stack, function, site, height, jumps, walk->is_counted);
}

/* Whether the jump went back to a function that had jumped away, as from its cold part. */
static bool jump_back(struct call_stack *stack, uint32_t function)
{
    for (const struct call_frame *frame = stack->top; frame >= stack->top - stack->top->jumps;
         frame--)
        if (frame->function == function) {
            call_stack_unwind(stack, frame);
            return true;
        }
    return false;
}

static bool is_return(uint32_t site)
{
    return site < SITE_SIGNAL && walk_briefs[site].branch == BRANCH_RETURN;
}

static uint32_t site_of_top(const struct call_stack *stack)
{
    return stack->has_graph ? stack->top->call->site : SITE_NONE;
}

/* The lazy binder is told by what its stub has pushed, since it may have no symbol. */
static void continue_call(struct stack_walk *walk, uint32_t function, uint64_t height)
{
    struct call_frame stub = *walk->stack->top;
    uint32_t site = site_of_top(walk->stack);

    call_stack_pop(walk->stack);
    push(walk, function, site, stub.height, stub.jumps);
    walk->stack->top->is_stub = height + BINDER_BYTES == stub.height;
}

void walk_jump(struct stack_walk *walk, uint32_t function, struct arrival arrival)
{
    struct call_stack *stack = walk->stack;
    const struct call_frame *top = stack->top;
    uint64_t height = top->height;
    bool within_memory = functions[top->function].is_in_memory && functions[function].is_in_memory;

    if (jump_back(stack, function))
        return;
    if (top->is_stub || functions[top->function].is_stub) {
        continue_call(walk, function, arrival.height);
        return;
    }
    if (is_return(arrival.from) && height == HEIGHT_UNKNOWN)
        call_stack_unwind(stack, stack->frames);
    else if (top->jumps == MOST_JUMPS ||
             (within_memory && top->jumps && site_of_top(stack) == SITE_NONE))
        call_stack_pop(stack);
    /* Neither a return into a function that was not on the stack nor an op within compiled code is
     * a call. Such ops share one frame, which the front end merges into its function's. */
    push(walk, function, within_memory || is_return(arrival.from) ? SITE_NONE : arrival.from,
         height, stack->top->jumps + 1);
}

static void drop_frames_below(struct call_stack *stack, uint64_t height)
{
    while (stack->top->height < height && !stack->top->has_moved)
        call_stack_pop(stack);
}

/* A call after a load runs on another stack for its caller, as Go's `systemstack` does. */
void walk_prepare_odd_call(struct stack_walk *walk, uint64_t height)
{
    struct call_stack *stack = walk->stack;

    if (walk->load.height)
        stack->top->has_moved = stack->has_moved_frames = true;
    walk->load = (struct stack_load){0};
    drop_frames_below(stack, height);
}

/* `parked` is null for a new stack. */
static void switch_to(struct stack_walk *walk, struct call_stack *parked, uint64_t left_height)
{
    bool has_graph = walk->stack->has_graph;

    if (parked)
        parking_remove(walk->parking, parked);
    if (left_height)
        parking_add(walk->parking, walk->stack, left_height);
    else
        call_stack_free(walk->stack);
    walk->stack = parked ?: call_stack_create(has_graph);
}

struct arrival walk_load(struct stack_walk *walk, const struct span *span, uint32_t from,
                         size_t slot)
{
    const struct function *function = &functions[walk_briefs[from].function];
    uint64_t before = stack_height(walk->thread, span_value(span, PLANE_STACK, slot));
    uint64_t after = stack_height(walk->thread, span_value(span, PLANE_RESULT, slot));
    bool stays_in_frame = before <= after && after <= walk->stack->top->height;

    if (function->leaves_goroutine) {
        switch_to(walk, NULL, before);
        return (struct arrival){SITE_NONE, BY_JUMP, 0};
    }
    if (function->resumes_goroutine)
        walk->load = (struct stack_load){before, span_value(span, PLANE_GOROUTINE, slot)};
    else if (!stays_in_frame &&
             !(function->is_in_memory && DISTANCE(before, after) < SMALLEST_JIT_SWITCH_BYTES))
        walk->load = (struct stack_load){walk->load.height ?: before, 0};
    return (struct arrival){from, BY_JUMP, 0};
}

static void go_on_in(struct stack_walk *walk, const struct call_frame *frame, uint32_t function)
{
    call_stack_unwind(walk->stack, frame);
    if (function != frame->function)
        walk_jump(walk, function, (struct arrival){SITE_NONE, BY_JUMP, 0});
}

static void start_stack(struct stack_walk *walk, struct brief to, uint64_t height)
{
    push(walk, to.function, SITE_NONE, to.is_entry ? height : HEIGHT_UNKNOWN, !to.is_entry);
}

/* Go may have copied the stack while the top frame's call went on elsewhere. */
static void follow_moved_stack(struct call_stack *stack, uint32_t function, uint64_t height)
{
    const struct call_frame *called = stack->top - stack->top->jumps;

    if (called > stack->frames && called[-1].function == function)
        call_stack_move(stack, height - sizeof(guest_addr));
}

/* The scheduler's own stack begins anew each time, and a `g` is used again after its goroutine. */
static void resume_goroutine(struct stack_walk *walk, struct brief to, uint64_t height,
                             guest_addr goroutine)
{
    switch_to(walk, parking_find(walk->parking, goroutine) ?: parking_find(walk->parking, height),
              0);

    struct call_stack *stack = walk->stack;

    stack->goroutine = goroutine;
    if (!to.is_entry)
        follow_moved_stack(stack, to.function, height);

    const struct call_frame *frame =
        to.is_entry ? NULL : call_stack_find(stack, to.function, height);

    if (frame) {
        go_on_in(walk, frame, to.function);
    } else {
        call_stack_unwind(stack, stack->frames);
        start_stack(walk, to, height);
    }
}

static bool resume_parked(struct stack_walk *walk, uint64_t key, uint32_t function, uint64_t height,
                          uint64_t left_height)
{
    struct call_stack *parked = parking_find(walk->parking, key);
    const struct call_frame *frame = parked ? call_stack_find(parked, function, height) : NULL;

    if (frame) {
        switch_to(walk, parked, left_height);
        go_on_in(walk, frame, function);
    }
    return frame;
}

/* Whether the height lies among the frames whose calls were seen. */
static bool is_within(const struct call_stack *stack, uint64_t height)
{
    const struct call_frame *outermost = stack->frames;

    while (outermost < stack->top && outermost->height == HEIGHT_UNKNOWN)
        outermost++;
    return height > stack->top->height && (height <= outermost->height || stack->has_moved_frames);
}

/* A coroutine's stack may be an array in a frame of this one, so only nearness tells. */
static bool is_near_a_frame(const struct call_stack *stack, uint64_t height, uint64_t left_height)
{
    for (const struct call_frame *frame = stack->top; frame->height < height; frame--)
        if (height - frame->height < SMALLEST_STACK_BYTES)
            return true;
    return DISTANCE(height, left_height) < SMALLEST_STACK_BYTES;
}

void walk_leap(struct stack_walk *walk, struct brief to, struct arrival arrival)
{
    struct stack_load load = walk->load;
    struct call_stack *stack = walk->stack;
    uint64_t height = arrival.height;

    walk->load = (struct stack_load){0};
    if (load.height && load.goroutine) {
        resume_goroutine(walk, to, height, load.goroutine);
        return;
    }
    if (stack->goroutine && stack->top->has_moved && is_return(arrival.from))
        follow_moved_stack(stack, to.function, height);

    const struct call_frame *frame =
        is_within(stack, height) ? call_stack_find(stack, to.function, height) : NULL;

    if (!frame && load.height &&
        (resume_parked(walk, height, to.function, height, load.height) ||
         resume_parked(walk, home_key(walk), to.function, height, load.height)))
        return;
    /* A function that has grown its frame by a load may jump within itself, or make a tail call. */
    if (!frame && !to.is_entry && (height > stack->top->height || !is_return(arrival.from)))
        frame = call_stack_find(stack, to.function, height);
    if (frame) {
        go_on_in(walk, frame, to.function);
    } else if (load.height && height != stack->top->height &&
               !is_near_a_frame(stack, height, load.height)) {
        switch_to(walk, NULL, load.height);
        start_stack(walk, to, height);
    } else {
        drop_frames_below(stack, height);
        if (to.function != stack->top->function)
            walk_jump(walk, to.function, arrival);
    }
}

void walk_arrive_early(struct stack_walk *walk, const struct origin *origin)
{
    struct brief to = {.function = origin->function - functions,
                       .is_entry = origin_is_entry(origin)};

    walk_arrive(walk, to, walk->arrival);
    walk->arrival = (struct arrival){SITE_NONE, BY_JUMP, 0};
}

void walk_enter_signal(struct stack_walk *walk, const struct handler_entry *entry)
{
    uint64_t height = stack_height(walk->thread, entry->handler_stack);
    uint32_t site = walk->arrival.from;

    if (guest_executable_bytes(entry->address, 1)) {
        struct origin origin = origin_find(entry->address);

        /* The site would not be one of the function on top. */
        if (origin.function != &functions[walk->stack->top->function] ||
            walk->arrival.manner != BY_JUMP || is_return(site))
            site = SITE_NONE;
        walk_arrive_early(walk, &origin);
    }
    push(walk, FUNCTION_SIGNAL, site, height + sizeof(guest_addr), 0);
    walk->interrupted.load = walk->load;
    walk->interrupted.stack_pointer = entry->stack;
    walk->load = (struct stack_load){0};
    walk->arrival = (struct arrival){SITE_SIGNAL, BY_CALL, height};
}

/* A handler may have changed where the thread goes on. Go's pushes a call, to preempt or to panic.
 */
void walk_leave_signal(struct stack_walk *walk, guest_addr stack_pointer)
{
    struct call_stack *stack = walk->stack;
    const struct call_frame *frame = stack->top;
    guest_addr interrupted = walk->interrupted.stack_pointer;
    uint64_t height = stack_height(walk->thread, stack_pointer);

    while (frame > stack->frames && frame->function != FUNCTION_SIGNAL)
        frame--;
    if (frame == stack->frames)
        return;
    call_stack_unwind(stack, frame - 1);
    walk->load = walk->interrupted.load;
    walk->arrival = (struct arrival){SITE_NONE, BY_JUMP, 0};
    if (interrupted && stack_pointer + sizeof(guest_addr) == interrupted) {
        walk->arrival = (struct arrival){SITE_NONE, BY_CALL, height};
    } else if (interrupted && stack_pointer != interrupted) {
        walk->load.height = stack_height(walk->thread, interrupted);
        walk->arrival = (struct arrival){SITE_NONE, BY_LEAP, height};
    }
    walk->interrupted.stack_pointer = 0;
    walk->interrupted.load.height = 0;
}
