#include "engine/probes/function_scope.h"

#include "engine/probes/stacks/walk.h"

/* Code may have run unseen until now, so the function gets a frame of its own, at the height that
 * its first instruction logged. Gives whether it was entered. */
static bool choose(struct stack_walk *walk, const struct span *span, size_t slot,
                   struct brief brief)
{
    struct call_stack *stack = walk->stack;
    bool enters = brief.is_entry && functions[brief.function].is_chosen && !stack->chosen_frames;
    bool is_inlined = functions[brief.inlining].is_chosen;

    if (is_inlined && !enters && !stack->chosen_frames)
        probe_outcome->function_was_inlined = true;
    if (enters)
        call_stack_push(stack, brief.function, SITE_NONE,
                        stack_height(walk->thread, span_value(span, PLANE_STACK, slot)), 0, false);
    if ((enters || is_inlined) && !stack->goroutine)
        stack->goroutine = span_value(span, PLANE_GOROUTINE, slot);

    unsigned chosen = (enters ? CHOSEN_ENTERED : stack->top->chosen & CHOSEN_ENTERED) |
                      (is_inlined ? CHOSEN_INLINED : 0);

    if (chosen != stack->top->chosen)
        call_stack_choose_top(stack, chosen);
    return enters;
}

struct scope_part function_scope_part(struct probe_thread *thread, const struct span *span)
{
    struct stack_walk *walk = thread->scope = thread->scope ?: walk_begin(thread, false, NULL);

    for (size_t slot = span->begin; slot < span->end;) {
        struct brief brief = walk_briefs[word_index(span->words[slot])];

        walk_arrive(walk, brief, walk->arrival);
        walk->arrival = (struct arrival){SITE_NONE, BY_JUMP, 0};

        bool has_entered = choose(walk, span, slot, brief);

        if (!walk->stack->chosen_frames != !thread->is_in_function)
            return (struct scope_part){slot, !thread->is_in_function, has_entered};

        uint32_t word;

        do {
            word = span_word(span, slot);
            slot += word_length(word);
        } while (!word_may_turn(word) && slot < span->end);
        walk->arrival = walk_depart(walk, span, word_index(word), slot - 1);
        if (thread->is_in_function && !walk->stack->chosen_frames)
            return (struct scope_part){slot, false, false};
    }
    return (struct scope_part){span->end, thread->is_in_function, false};
}

bool function_scope_holds_at(struct probe_thread *thread, const struct origin *origin)
{
    if (origin_is_chosen(origin))
        return true;
    if (!thread->scope)
        return false;
    walk_arrive_early(thread->scope, origin);

    const struct call_stack *stack = thread->scope->stack;

    return stack->chosen_frames > (stack->top->chosen == CHOSEN_INLINED);
}
