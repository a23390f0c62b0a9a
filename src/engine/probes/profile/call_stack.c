/* Most stretches only go on within a function. So the *turns* between them, where the stack may
 * change, are first listed with no branch, and then followed. */
#include "engine/probes/profile/call_stack.h"

#include <string.h>

#include "engine/memory/shared.h"
#include "engine/probes/profile/call_graph.h"

enum {
    /* A longer chain of tail calls, as between an interpreter's handlers, reuses its last frame. */
    MOST_JUMPS = 4,
    FIRST_CAPACITY = 64,
    LIST_LENGTH = 8192, /* in slots, of which few are turns */
    TURNS_AHEAD = 8,
};

/* What a turn needs of a stretch, kept small. */
struct brief {
    uint32_t function : 29, branch : 3;
};

/* How a thread came to where it is. */
struct arrival {
    uint32_t from;        /* a site */
    uint64_t call_height; /* 0 unless by a call */
};

struct call_frame {
    uint64_t height; /* of its return address */
    struct call_node *node;
    struct call *call; /* that bears its cost */
    uint32_t function;
    uint32_t jumps;             /* how many tail calls it is from the frame that was called */
    struct arrival interrupted; /* by a signal, if this is its frame */
};

struct call_stack {
    struct call_frame *frames, *top, *last; /* the first stands for the root */
    struct arrival arrival;
    uint64_t is_counted;
    uint64_t spent[COUNTER_COUNT]; /* so far, for each wanted counter */
};

static RUN_SHARED struct brief *briefs;
static RUN_SHARED struct call_node *root;
static RUN_SHARED size_t cost_count;

void call_stack_init(void)
{
    briefs = probe_alloc_table(MOST_STRETCHES * sizeof *briefs);
    root = call_graph_init();
    cost_count = tally_wanted_count();
}

void call_stack_add_stretch(uint32_t index)
{
    const struct stretch *stretch = &stretches[index];

    briefs[index] = (struct brief){stretch->function - functions, stretch->branch};
}

static struct call_stack *stack_of(struct probe_thread *thread)
{
    if (!thread->calls) {
        struct call_frame *frames = shared_alloc(FIRST_CAPACITY * sizeof *frames);

        *frames = (struct call_frame){.height = UINT64_MAX, .node = root};
        thread->calls = shared_alloc(sizeof *thread->calls);
        *thread->calls = (struct call_stack){
            .frames = frames,
            .top = frames,
            .last = frames + FIRST_CAPACITY - 1,
            .arrival.from = SITE_NONE,
        };
    }
    return thread->calls;
}

static size_t frame_bytes(const struct call_stack *stack)
{
    return (stack->last + 1 - stack->frames) * sizeof *stack->frames;
}

static void move_frames(struct call_stack *stack, struct call_frame *frames, size_t bytes)
{
    stack->top = frames + (stack->top - stack->frames);
    stack->last = frames + bytes / sizeof *frames - 1;
    stack->frames = frames;
}

__attribute__((noinline)) static void grow(struct call_stack *stack)
{
    size_t bytes = 2 * frame_bytes(stack);

    move_frames(stack, shared_realloc(stack->frames, bytes), bytes);
}

/* A call's cost is what the thread has spent by its end, less what it had spent by its start. */
ALWAYS_INLINE void add_spent(const struct call_stack *stack, struct call *call, int sign)
{
    call->costs[0] += sign * stack->spent[0];
    for (size_t i = 1; UNLIKELY(i < cost_count); i++)
        call->costs[i] += sign * stack->spent[i];
}

ALWAYS_INLINE void push(struct call_stack *stack, uint32_t function, uint32_t site, uint64_t height,
                        unsigned jumps)
{
    const struct edge *edge = call_graph_edge(stack->top->node, site, function);
    struct call *call = edge->call;

    if (UNLIKELY(stack->top == stack->last))
        grow(stack);

    struct call_frame *frame = ++stack->top;

    frame->height = height;
    frame->node = edge->to;
    frame->call = call;
    frame->function = function;
    frame->jumps = jumps;
    call->count += stack->is_counted;
    __asm__("" ::: "memory"); /* or these two become one wide load, which stalls after a store */
    add_spent(stack, call, -1);
}

ALWAYS_INLINE void pop(struct call_stack *stack)
{
    add_spent(stack, stack->top->call, 1);
    stack->top--;
}

/* Whether the jump went back to a function that had jumped away, as from its cold part. */
static bool jump_back(struct call_stack *stack, uint32_t function)
{
    for (const struct call_frame *frame = stack->top; frame >= stack->top - stack->top->jumps;
         frame--)
        if (frame->function == function) {
            while (stack->top > frame)
                pop(stack);
            return true;
        }
    return false;
}

static bool is_return(uint32_t site)
{
    return site < SITE_SIGNAL && briefs[site].branch == BRANCH_RETURN;
}

__attribute__((noinline)) static void jump(struct call_stack *stack, uint32_t function,
                                           uint32_t from)
{
    const struct call_frame *top = stack->top;
    uint64_t height = top->height;

    if (jump_back(stack, function))
        return;
    if (functions[top->function].is_stub) {
        pop(stack);
        push(stack, function, top->call->site, height, top->jumps);
        return;
    }

    bool within_memory = functions[top->function].is_in_memory && functions[function].is_in_memory;

    /* Neither a return into a function that was not on the stack nor an op within compiled code is
     * a call. Such ops share one frame, which the front end merges into its function's. */
    if (within_memory || is_return(from))
        from = SITE_NONE;
    if (top->jumps == MOST_JUMPS || (within_memory && top->jumps && top->call->site == SITE_NONE))
        pop(stack);
    push(stack, function, from, height, stack->top->jumps + 1);
}

ALWAYS_INLINE void arrive(struct call_stack *stack, uint32_t function, struct arrival arrival)
{
    if (arrival.call_height)
        push(stack, function, arrival.from, arrival.call_height, 0);
    else if (function != stack->top->function)
        jump(stack, function, arrival.from);
}

/* Leaves the stretch `from`. `stack_pointer` means nothing unless that may call or return. */
ALWAYS_INLINE struct arrival depart(struct call_stack *stack, const struct probe_thread *thread,
                                    uint32_t from, guest_addr stack_pointer)
{
    enum branch_kind branch = briefs[from].branch;

    if (branch < BRANCH_CALL)
        return (struct arrival){from, 0};

    uint64_t height = stack_height(thread, stack_pointer);

    if (branch >= BRANCH_INDIRECT_JUMP)
        stack_check_move(thread, stack->top->height, height);
    while (stack->top->height < height + (branch == BRANCH_RETURN))
        pop(stack);
    return (struct arrival){from, branch <= BRANCH_INDIRECT_CALL ? height - sizeof(guest_addr) : 0};
}

static void spend_counts(struct call_stack *stack, uint64_t counts[COUNTER_COUNT])
{
    uint64_t costs[COUNTER_COUNT] = {0};

    tally_add_wanted(costs, counts);
    for (size_t i = 0; i < cost_count; i++) {
        stack->top->node->costs[i] += costs[i];
        stack->spent[i] += costs[i];
    }
}

void call_stack_charge(struct probe_thread *thread, uint64_t counts[COUNTER_COUNT])
{
    struct call_stack *stack = stack_of(thread);

    /* The root's own costs are never sent. */
    if (stack->top == stack->frames)
        push(stack, FUNCTION_SIGNAL, SITE_NONE, UINT64_MAX, 1);
    spend_counts(stack, counts);
}

/* How far a span's costs have been charged. */
struct spending {
    const struct span *span;
    const struct tally *tally;
    size_t slot, next_charge;
};

__attribute__((noinline)) static void spend_all_counters(struct call_stack *stack,
                                                         struct spending *spending, size_t end)
{
    const struct tally *tally = spending->tally;
    uint64_t counts[COUNTER_COUNT] = {[COUNTER_INSTRUCTIONS] = end - spending->slot};

    if (tally->cycles_before)
        counts[COUNTER_FIRST_PART] =
            tally->cycles_before[end] - tally->cycles_before[spending->slot];
    while (spending->slot < end) {
        uint32_t word = span_word(spending->span, spending->slot);
        const struct stretch *stretch = word_stretch(word);

        counts[COUNTER_SYSCALLS] += stretch->ops[stretch->op_count - 1].form == FORM_SYSCALL;
        counts[COUNTER_BRANCHES] += stretch->branches;
        counts[COUNTER_LOADS] += stretch->loads;
        counts[COUNTER_STORES] += stretch->stores;
        spending->slot += word_length(word);
    }
    for (size_t *i = &spending->next_charge;
         *i < tally->charge_count && tally->charges[*i].slot < end; ++*i)
        counts[tally->charges[*i].counter] += tally->charges[*i].count;
    spend_counts(stack, counts);
}

/* Charges the top frame with all before the slot `end`. */
ALWAYS_INLINE void spend(struct call_stack *stack, struct spending *spending, size_t end,
                         bool only_instructions)
{
    if (LIKELY(only_instructions)) {
        stack->top->node->costs[0] += end - spending->slot;
        stack->spent[0] += end - spending->slot;
        spending->slot = end;
    } else if (spending->tally) {
        spend_all_counters(stack, spending, end);
    }
}

/* Counts executions from `*place` on, and lists the slots of the stretches that may turn. It stops
 * ahead of the span's last stretch, or when the list may be full. */
__attribute__((noinline)) static size_t list_turns(const struct span *span, size_t *place,
                                                   uint64_t counted, uint32_t *turns)
{
    const uint32_t *const words = span->words;
    uint64_t *const executions = stretch_executions;
    size_t slot = *place, count = 0;
    const size_t end = MIN(span->end, slot + LIST_LENGTH);

    for (uint32_t word; slot + word_length(word = words[slot]) < end; slot += word_length(word)) {
        __builtin_prefetch(&words[slot + 128]);
        turns[count] = slot;
        count += word_may_turn(word);
        executions[word_index(word)] += counted;
    }
    *place = slot;
    return count;
}

ALWAYS_INLINE void follow_turns(struct probe_thread *thread, struct spending *spending,
                                const uint32_t *turns, size_t count, bool only_instructions)
{
    const uint32_t *const words = spending->span->words;
    const uint64_t *const stack_pointers = spending->span->planes + PLANE_STACK * PLANE_SLOTS;
    struct call_stack *const stack = thread->calls;

    for (const uint32_t *turn = turns; turn < turns + count; turn++) {
        uint32_t word = words[*turn];
        size_t next = *turn + word_length(word);

        __builtin_prefetch(&stack_pointers[turn[TURNS_AHEAD]]);
        spend(stack, spending, next, only_instructions);
        arrive(stack, briefs[word_index(words[next])].function,
               depart(stack, thread, word_index(word), stack_pointers[next - 1]));
    }
}

void call_stack_follow(struct probe_thread *thread, const struct span *span,
                       const struct tally *tally)
{
    static uint32_t turns[LIST_LENGTH + TURNS_AHEAD];
    const bool only_instructions = tally && probe_settings->counters == COUNTER_BIT(INSTRUCTIONS);
    struct call_stack *stack = stack_of(thread);
    struct spending spending = {span, tally, span->begin, 0};
    size_t slot = span->begin;

    stack->is_counted = tally != NULL;
    arrive(stack, briefs[word_index(span->words[slot])].function, stack->arrival);
    while (slot + word_length(span->words[slot]) < span->end) {
        size_t count = list_turns(span, &slot, stack->is_counted, turns);

        if (only_instructions)
            follow_turns(thread, &spending, turns, count, true);
        else
            follow_turns(thread, &spending, turns, count, false);
    }

    uint32_t last = word_index(span_word(span, slot));

    stretch_executions[last] += stack->is_counted;
    spend(stack, &spending, span->end, only_instructions);
    stack->arrival = depart(stack, thread, last, span_value(span, PLANE_STACK, span->end - 1));
}

void call_stack_enter_signal(struct probe_thread *thread, guest_addr handler_stack, bool is_counted)
{
    struct call_stack *stack = stack_of(thread);
    uint64_t height = stack_height(thread, handler_stack);

    stack->is_counted = is_counted;
    push(stack, FUNCTION_SIGNAL, stack->arrival.from, height + sizeof(guest_addr), 0);
    stack->top->interrupted = stack->arrival;
    stack->arrival = (struct arrival){SITE_SIGNAL, height};
}

void call_stack_leave_signal(struct probe_thread *thread)
{
    struct call_stack *stack = stack_of(thread);
    const struct call_frame *frame = stack->top;

    while (frame > stack->frames && frame->function != FUNCTION_SIGNAL)
        frame--;
    if (frame == stack->frames)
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
    child->calls = shared_copy(original, sizeof *original);
    memset(child->calls->spent, 0, sizeof child->calls->spent);
    move_frames(child->calls, shared_copy(original->frames, frame_bytes(original)),
                frame_bytes(original));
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
