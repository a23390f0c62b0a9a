/* Most stretches only go on within a function. So the *turns* between them, where the stack may
 * change, are first listed with no branch, and then followed. */
#include "engine/probes/call_stack.h"

#include <string.h>

#include "engine/memory/shared.h"
#include "engine/probes/call_graph.h"

enum {
    /* A longer chain of tail calls, as between an interpreter's handlers, reuses its last frame. */
    MOST_JUMPS = 4,
    FIRST_CAPACITY = 64,
    LIST_LENGTH = 512,
};

/* The functions at a stretch's two ends. One that may call or return ends in none, but in the
 * complement of its `enum branch_kind`. */
struct ends {
    uint32_t first, last;
};

struct turn {
    uint32_t slot; /* of the stretch after it */
    uint32_t from; /* the stretch before it */
};

/* How a thread came to where it is. */
struct arrival {
    uint32_t from;        /* a site */
    uint64_t call_height; /* 0 unless by a call */
};

struct frame {
    uint64_t height; /* of its return address */
    struct node *node;
    struct call *call; /* that bears its cost */
    uint32_t function;
    uint32_t jumps;             /* how many tail calls it is from the frame that was called */
    struct arrival interrupted; /* by a signal, if this is its frame */
};

struct call_stack {
    struct frame *frames, *top, *last; /* the first stands for the root */
    struct arrival arrival;
    uint64_t is_counted;
    uint64_t spent[COUNTER_COUNT]; /* so far, for each wanted counter */
};

static RUN_SHARED struct ends *stretch_ends;
static RUN_SHARED struct node *root;
static RUN_SHARED size_t cost_count;

void call_stack_init(void)
{
    stretch_ends = probe_alloc_table(MOST_STRETCHES * sizeof *stretch_ends);
    root = call_graph_init();
    cost_count = tally_wanted_count();
}

void call_stack_add_stretch(uint32_t index)
{
    const struct stretch *stretch = &stretches[index];
    uint32_t function = stretch->function - functions;

    stretch_ends[index] = (struct ends){
        function, stretch->branch >= BRANCH_CALL ? ~(uint32_t)stretch->branch : function};
}

static struct call_stack *stack_of(struct probe_thread *thread)
{
    if (!thread->calls) {
        struct frame *frames = shared_alloc(FIRST_CAPACITY * sizeof *frames);

        *frames = (struct frame){.height = UINT64_MAX, .node = root};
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

static void move_frames(struct call_stack *stack, struct frame *frames, size_t bytes)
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

    struct frame *frame = ++stack->top;

    frame->height = height;
    frame->node = edge->to;
    frame->call = call;
    frame->function = function;
    frame->jumps = jumps;
    call->count += stack->is_counted;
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
    for (const struct frame *frame = stack->top; frame >= stack->top - stack->top->jumps; frame--)
        if (frame->function == function) {
            while (stack->top > frame)
                pop(stack);
            return true;
        }
    return false;
}

static bool is_return(uint32_t site)
{
    return site < SITE_SIGNAL && stretch_ends[site].last == ~(uint32_t)BRANCH_RETURN;
}

__attribute__((noinline)) static void jump(struct call_stack *stack, uint32_t function,
                                           uint32_t from)
{
    const struct frame *top = stack->top;
    uint64_t height = top->height;

    if (jump_back(stack, function))
        return;
    if (functions[top->function].is_stub) {
        pop(stack);
        push(stack, function, top->call->site, height, top->jumps);
        return;
    }

    bool within_memory = functions[top->function].is_in_memory && functions[function].is_in_memory;

    /* Neither a return into a function that was not on the stack nor a step within compiled code is
     * a call. Such steps share one frame, which the front end merges into its function's. */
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

/* Leaves the stretch that comes before `turn`. */
ALWAYS_INLINE struct arrival depart(struct call_stack *stack, const struct probe_thread *thread,
                                    const struct span *span, struct turn turn)
{
    uint32_t branch = ~stretch_ends[turn.from].last;

    if (branch > BRANCH_RETURN)
        return (struct arrival){turn.from, 0};

    uint64_t height = stack_height(thread, span_value(span, PLANE_STACK, turn.slot - 1));

    if (branch >= BRANCH_INDIRECT_JUMP)
        stack_check_move(thread, stack->top->height, height);
    while (stack->top->height < height + (branch == BRANCH_RETURN))
        pop(stack);
    return (struct arrival){turn.from,
                            branch <= BRANCH_INDIRECT_CALL ? height - sizeof(guest_addr) : 0};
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
    uint64_t costs[COUNTER_COUNT] = {0};

    while (spending->slot < end) {
        uint32_t word = span_word(spending->span, spending->slot);
        const struct stretch *stretch = word_stretch(word);

        counts[COUNTER_SYSCALLS] += stretch->steps[stretch->step_count - 1].form == FORM_SYSCALL;
        counts[COUNTER_BRANCHES] += stretch->branches;
        counts[COUNTER_LOADS] += stretch->loads;
        counts[COUNTER_STORES] += stretch->stores;
        spending->slot += word_length(word);
    }
    for (size_t *i = &spending->next_charge;
         *i < tally->charge_count && tally->charges[*i].slot < end; ++*i)
        counts[tally->charges[*i].counter] += tally->charges[*i].count;
    tally_add_wanted(costs, counts);
    for (size_t i = 0; i < cost_count; i++) {
        stack->top->node->costs[i] += costs[i];
        stack->spent[i] += costs[i];
    }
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

/* Counts executions and lists turns from `place` on, and leaves it where it stopped. A span starts
 * from SITE_NONE, with no turn. */
__attribute__((noinline)) static size_t list_turns(const struct span *given, struct turn *place,
                                                   uint64_t counted, struct turn *turns)
{
    const struct span span = *given; /* which stays in registers */
    const struct ends *const ends = stretch_ends;
    uint64_t *const executions = stretch_executions;
    uint32_t from = place->from, last = from == SITE_NONE
                                            ? ends[word_index(span.words[place->slot])].first
                                            : ends[from].last;
    size_t slot = place->slot, count = 0;

    while (slot < span.end && count < LIST_LENGTH) {
        uint32_t word = span_word(&span, slot);

        turns[count] = (struct turn){slot, from};
        from = word_index(word);
        count += ends[from].first != last;
        last = ends[from].last;
        executions[from] += counted;
        slot += word_length(word);
    }
    *place = (struct turn){slot, from};
    return count;
}

void call_stack_follow(struct probe_thread *thread, const struct span *span,
                       const struct tally *tally)
{
    enum {
        AHEAD = 8
    };
    const bool only_instructions = tally && probe_settings->counters == COUNTER_BIT(INSTRUCTIONS);
    const struct ends *const ends = stretch_ends;
    const uint32_t *const words = span->words;
    struct call_stack *stack = stack_of(thread);
    struct spending spending = {span, tally, span->begin, 0};
    struct turn place = {span->begin, SITE_NONE};
    static struct turn turns[LIST_LENGTH + AHEAD];

    stack->is_counted = tally != NULL;
    arrive(stack, ends[word_index(words[span->begin])].first, stack->arrival);
    while (place.slot < span->end) {
        size_t count = list_turns(span, &place, stack->is_counted, turns);

        for (const struct turn *turn = turns; turn < turns + count; turn++) {
            __builtin_prefetch(&span->planes[PLANE_STACK * PLANE_SLOTS + turn[AHEAD].slot - 1]);
            spend(stack, &spending, turn->slot, only_instructions);
            arrive(stack, ends[word_index(words[turn->slot])].first,
                   depart(stack, thread, span, *turn));
        }
    }
    spend(stack, &spending, span->end, only_instructions);
    stack->arrival = depart(stack, thread, span, place);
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
    const struct frame *frame = stack->top;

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
