#include "engine/probes/call_stack.h"

#include <string.h>

#include "engine/memory/shared.h"
#include "engine/probes/call_graph.h"

enum {
    /* A longer chain of tail calls, as between an interpreter's handlers, reuses its last frame. */
    MOST_JUMPS = 4,
    FIRST_CAPACITY = 64,
};

struct frame {
    uint64_t height; /* of its return address */
    const struct function *function;
    struct node *node;
    struct call *call;    /* that bears its cost; null if that is recursive */
    struct stretch *site; /* null if nothing called it */
    uint8_t jumps;        /* how many tail calls it is from the frame that was called */
    /* For a signal: how the thread came to the place that it interrupted. */
    struct arrival {
        struct stretch *from;
        uint64_t call_height; /* 0 unless by a call */
    } interrupted;
};

struct call_stack {
    struct frame *frames, *top; /* the first stands for the root */
    size_t capacity;
    struct arrival arrival;
    bool is_counted, has_other_costs;
    uint64_t unsettled[COUNTER_COUNT]; /* not yet charged to the top frame */
    uint64_t spent[COUNTER_COUNT];     /* so far, for each wanted counter */
};

static const struct function signal_function = {.start.object = OBJECT_SIGNAL};
static RUN_SHARED struct step signal_step;
static RUN_SHARED struct stretch signal_site;
static RUN_SHARED size_t cost_count;

static struct call_stack *stack_of(struct probe_thread *thread)
{
    if (!thread->calls) {
        struct frame *frames = shared_alloc(FIRST_CAPACITY * sizeof *frames);

        *frames = (struct frame){.height = UINT64_MAX, .node = call_graph_root()};
        thread->calls = shared_alloc(sizeof *thread->calls);
        *thread->calls = (struct call_stack){
            .frames = frames,
            .top = frames,
            .capacity = FIRST_CAPACITY,
            .has_other_costs = probe_settings->counters != COUNTER_BIT(INSTRUCTIONS),
        };
        cost_count = tally_wanted_count();
        signal_site.step_count = 1;
        signal_site.steps = &signal_step;
        signal_site.function = &signal_function;
    }
    return thread->calls;
}

static void settle_all_counters(struct call_stack *stack)
{
    uint64_t costs[COUNTER_COUNT] = {0};

    tally_add_wanted(costs, stack->unsettled);
    memset(stack->unsettled, 0, sizeof stack->unsettled);
    for (size_t i = 0; i < cost_count; i++) {
        stack->top->node->costs[i] += costs[i];
        stack->spent[i] += costs[i];
    }
}

ALWAYS_INLINE void settle(struct call_stack *stack)
{
    uint64_t instructions = stack->unsettled[COUNTER_INSTRUCTIONS];

    if (UNLIKELY(stack->has_other_costs)) {
        settle_all_counters(stack);
        return;
    }
    stack->top->node->costs[0] += instructions;
    stack->spent[0] += instructions;
    stack->unsettled[COUNTER_INSTRUCTIONS] = 0;
}

static void grow(struct call_stack *stack)
{
    size_t depth = stack->top - stack->frames;

    stack->capacity *= 2;
    stack->frames = shared_realloc(stack->frames, stack->capacity * sizeof *stack->frames);
    stack->top = stack->frames + depth;
}

/* A call's cost is what the thread has spent by its end, less what it had spent by its start. */
ALWAYS_INLINE void add_spent(const struct call_stack *stack, struct call *call, int sign)
{
    call->costs[0] += sign * stack->spent[0];
    for (size_t i = 1; UNLIKELY(i < cost_count); i++)
        call->costs[i] += sign * stack->spent[i];
}

ALWAYS_INLINE void push(struct call_stack *stack, const struct function *function,
                        struct stretch *site, uint64_t height, unsigned jumps)
{
    struct call *call = site ? call_graph_call(site, function) : NULL;
    struct node *from = stack->top->node;
    struct node *node = call ? call_graph_follow(from, call) : call_graph_descend(from, function);

    settle(stack);
    if (call)
        call->count += stack->is_counted;
    if (call_graph_is_recursive(from, node))
        call = NULL;
    if (call)
        add_spent(stack, call, -1);
    if (stack->top + 1 == stack->frames + stack->capacity)
        grow(stack);
    *++stack->top = (struct frame){height, function, node, call, site, jumps, {0}};
}

ALWAYS_INLINE void pop(struct call_stack *stack)
{
    struct call *call = stack->top->call;

    settle(stack);
    if (call)
        add_spent(stack, call, 1);
    stack->top--;
}

ALWAYS_INLINE void pop_below(struct call_stack *stack, uint64_t height)
{
    while (stack->top->height < height)
        pop(stack);
}

/* Whether the jump went back to a function that had jumped away, as from its cold part. */
static bool jump_back(struct call_stack *stack, const struct function *function)
{
    for (const struct frame *frame = stack->top; frame >= stack->top - stack->top->jumps; frame--)
        if (frame->function == function) {
            while (stack->top > frame)
                pop(stack);
            return true;
        }
    return false;
}

static void jump(struct call_stack *stack, const struct function *function)
{
    struct frame top = *stack->top;
    struct stretch *from = stack->arrival.from;
    bool within_memory = function->is_in_memory && top.function && top.function->is_in_memory;

    if (jump_back(stack, function))
        return;
    if (top.function && top.function->is_stub) {
        pop(stack);
        push(stack, function, top.site, top.height, top.jumps);
        return;
    }
    /* Neither a return into a function that was not on the stack nor a step within compiled code is
     * a call. Such steps share one frame, which the front end merges into its function's. */
    if (within_memory || (from && from->branch == BRANCH_RETURN))
        from = NULL;
    if (top.jumps == MOST_JUMPS || (within_memory && top.jumps && !top.site))
        pop(stack);
    push(stack, function, from, top.height, stack->top->jumps + 1);
}

static void add_other_costs(struct call_stack *stack, const struct stretch *stretch,
                            size_t end_slot, const struct tally *tally, size_t *next_charge)
{
    stack->unsettled[COUNTER_SYSCALLS] += stretch->syscalls;
    stack->unsettled[COUNTER_BRANCHES] += stretch->branches;
    stack->unsettled[COUNTER_LOADS] += stretch_data[stretch - stretches].loads;
    stack->unsettled[COUNTER_STORES] += stretch_data[stretch - stretches].stores;
    for (; *next_charge < tally->charge_count && tally->charges[*next_charge].slot < end_slot;
         ++*next_charge)
        stack->unsettled[tally->charges[*next_charge].counter] +=
            tally->charges[*next_charge].count;
}

ALWAYS_INLINE void arrive(struct call_stack *stack, const struct function *function)
{
    if (stack->arrival.call_height)
        push(stack, function, stack->arrival.from, stack->arrival.call_height, 0);
    else
        jump(stack, function);
    stack->arrival.call_height = 0;
}

/* `height` is that of the stack ahead of the branch. */
ALWAYS_INLINE void depart(struct call_stack *stack, enum branch_kind branch, uint64_t height)
{
    pop_below(stack, height + (branch == BRANCH_RETURN));
    stack->arrival.call_height = branch <= BRANCH_INDIRECT_CALL ? height - sizeof(guest_addr) : 0;
}

/* The function in which the thread can go on with no change to its frames, if any. */
static inline const struct function *settled_function(const struct call_stack *stack)
{
    return stack->arrival.call_height ? NULL : stack->top->function;
}

void call_stack_follow(struct probe_thread *thread, const struct span *span,
                       const struct tally *tally)
{
    const struct span copy = *span; /* which stays in registers */
    struct stretch *const all_stretches = stretches;
    uint64_t *const executions = stretch_executions;
    const uint64_t counted = tally != NULL;
    struct call_stack *stack = stack_of(thread);
    const struct function *function = settled_function(stack);
    bool has_other_costs = tally && stack->has_other_costs;
    size_t next_charge = 0;
    uint32_t word = 0;

    stack->is_counted = counted;
    for (size_t slot = copy.begin; slot < copy.end; slot += word_length(word)) {
        word = span_word(&copy, slot);

        struct stretch *stretch = &all_stretches[word_index(word)];

        span_prefetch(&copy, PLANE_STACK, slot);
        if (stretch->function != function)
            arrive(stack, function = stretch->function);
        stack->arrival.from = stretch;
        executions[word_index(word)] += counted;
        stack->unsettled[COUNTER_INSTRUCTIONS] += word_length(word) * counted;
        if (UNLIKELY(has_other_costs))
            add_other_costs(stack, stretch, slot + word_length(word), tally, &next_charge);
        if (stretch->branch >= BRANCH_CALL) {
            depart(stack, stretch->branch,
                   stack_height(thread, span_last_stack(&copy, slot, stretch)));
            function = settled_function(stack);
        }
    }
    settle(stack);
}

void call_stack_enter_signal(struct probe_thread *thread, guest_addr handler_stack, bool is_counted)
{
    struct call_stack *stack = stack_of(thread);
    uint64_t height = stack_height(thread, handler_stack);

    stack->is_counted = is_counted;
    push(stack, &signal_function, stack->arrival.from, height + sizeof(guest_addr), 0);
    stack->top->interrupted = stack->arrival;
    stack->arrival = (struct arrival){&signal_site, height};
}

void call_stack_leave_signal(struct probe_thread *thread)
{
    struct call_stack *stack = stack_of(thread);
    const struct frame *frame = stack->top;

    while (frame->function && frame->function != &signal_function)
        frame--;
    if (!frame->function)
        return;
    stack->arrival = frame->interrupted;
    while (stack->top >= frame)
        pop(stack);
}

/* The child has spent nothing, so its frames' calls need no adjusting. */
void call_stack_fork(const struct probe_thread *parent, struct probe_thread *child)
{
    const struct call_stack *original = parent->calls;

    if (!original)
        return;

    struct frame *frames = shared_copy(original->frames, original->capacity * sizeof *frames);

    child->calls = shared_alloc(sizeof *child->calls);
    *child->calls = (struct call_stack){
        .frames = frames,
        .top = frames + (original->top - original->frames),
        .capacity = original->capacity,
        .arrival = original->arrival,
        .has_other_costs = original->has_other_costs,
    };
}

void call_stack_end(struct probe_thread *thread)
{
    struct call_stack *stack = thread->calls;

    if (!stack)
        return;
    while (stack->top > stack->frames)
        pop(stack);
    shared_free(stack->frames);
    shared_free(stack);
    thread->calls = NULL;
}
