/* Most stretches only go on within a function. So the *turns* between them, where the stack may
 * change, are first listed with no branch, and then followed. */
#include "engine/probes/profile/call_costs.h"

#include "engine/probes/profile/flat.h"
#include "engine/probes/stacks/walk.h"

enum {
    LIST_LENGTH = 8192, /* in slots, of which few are turns */
    TURNS_AHEAD = 8,
};

static struct stack_walk *walk_of(struct probe_thread *thread)
{
    return thread->calls = thread->calls ?: walk_begin(thread, true, NULL);
}

/* The frames above `frame` get none of it. */
static void spend_in(struct call_stack *stack, const struct call_frame *frame,
                     uint64_t counts[COUNTER_COUNT])
{
    uint64_t costs[COUNTER_COUNT] = {0};

    tally_add_wanted(costs, counts);
    for (size_t i = 0; i < call_stack_cost_count; i++) {
        frame->node->costs[i] += costs[i];
        stack->spent[i] += costs[i];
        for (const struct call_frame *above = frame + 1; above <= stack->top; above++)
            above->call->costs[i] -= costs[i];
    }
}

void call_costs_charge(struct probe_thread *thread, uint64_t counts[COUNTER_COUNT])
{
    struct call_stack *stack = walk_of(thread)->stack;

    /* The root's own costs are never sent. */
    if (stack->top == stack->frames)
        call_stack_push(stack, FUNCTION_SIGNAL, SITE_NONE, HEIGHT_UNKNOWN, 1, false);
    spend_in(stack, stack->top, counts);
}

/* An allocation is the cost of the instruction that called for it. The allocator is returning. */
static void spend_in_caller(struct call_stack *stack, uint64_t counts[COUNTER_COUNT])
{
    const struct call_frame *allocator = stack->top - stack->top->jumps;

    while (allocator < stack->top && !functions[allocator->function].allocator)
        allocator++;

    uint32_t site = allocator->call->site;
    bool has_caller = site < SITE_SIGNAL && allocator - 1 > stack->frames;

    spend_in(stack, allocator - has_caller, counts);
    flat_add_at(has_caller ? call_graph_site_place(site) : functions[allocator->function].start,
                counts);
}

/* How far a span's costs have been charged. */
struct spending {
    const struct span *span;
    const struct tally *tally;
    size_t slot, next_charge;
};

static void spend_charges(struct call_stack *stack, struct spending *spending, size_t end,
                          uint64_t counts[COUNTER_COUNT])
{
    const struct tally *tally = spending->tally;

    for (size_t *i = &spending->next_charge;
         *i < tally->charge_count && tally->charges[*i].slot < end; ++*i) {
        const struct charge *charge = &tally->charges[*i];

        if (counter_is_heap(charge->counter)) {
            uint64_t of_caller[COUNTER_COUNT] = {0};

            of_caller[charge->counter] = charge->count;
            spend_in_caller(stack, of_caller);
        } else {
            counts[charge->counter] += charge->count;
        }
    }
    spend_in(stack, stack->top, counts);
}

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
    spend_charges(stack, spending, end, counts);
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

ALWAYS_INLINE void set_inlining(struct call_frame *top, uint32_t inlining)
{
    if (inlining != top->inlining) {
        top->inlining = inlining;
        top->node = inlining ? call_graph_inlined(top->own_node, inlining) : top->own_node;
    }
}

ALWAYS_INLINE void arrive(struct stack_walk *walk, uint32_t word, struct arrival arrival)
{
    struct brief brief = walk_briefs[word_index(word)];

    walk_arrive(walk, brief, arrival);
    set_inlining(walk->stack->top, brief.inlining);
}

void call_costs_arrive_early(struct probe_thread *thread, const struct origin *origin,
                             bool is_counted)
{
    struct stack_walk *walk = walk_of(thread);

    walk->is_counted = is_counted;
    walk_arrive_early(walk, origin);
    set_inlining(walk->stack->top, origin->inlining);
}

ALWAYS_INLINE void follow_turns(struct stack_walk *walk, struct spending *spending,
                                const uint32_t *turns, size_t count, bool only_instructions)
{
    const struct span *const span = spending->span;
    const uint32_t *const words = span->words;
    const uint64_t *const stack_pointers = span->planes + PLANE_STACK * PLANE_SLOTS;

    for (const uint32_t *turn = turns; turn < turns + count; turn++) {
        uint32_t word = words[*turn];
        size_t next = *turn + word_length(word);

        __builtin_prefetch(&stack_pointers[turn[TURNS_AHEAD]]);
        spend(walk->stack, spending, next, only_instructions);
        arrive(walk, words[next], walk_depart(walk, span, word_index(word), next - 1));
    }
}

void call_costs_follow(struct probe_thread *thread, const struct span *span,
                       const struct tally *tally)
{
    static uint32_t turns[LIST_LENGTH + TURNS_AHEAD];
    const bool only_instructions = tally && probe_settings->counters == COUNTER_BIT(INSTRUCTIONS);
    struct stack_walk *walk = walk_of(thread);
    struct spending spending = {span, tally, span->begin, 0};
    size_t slot = span->begin;

    walk->is_counted = tally != NULL;
    arrive(walk, span->words[slot], walk->arrival);
    while (slot + word_length(span->words[slot]) < span->end) {
        size_t count = list_turns(span, &slot, walk->is_counted, turns);

        if (only_instructions)
            follow_turns(walk, &spending, turns, count, true);
        else
            follow_turns(walk, &spending, turns, count, false);
    }

    uint32_t last = word_index(span_word(span, slot));

    stretch_executions[last] += walk->is_counted;
    spend(walk->stack, &spending, span->end, only_instructions);
    walk->arrival = walk_depart(walk, span, last, span->end - 1);
}
