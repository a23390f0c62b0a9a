#include "engine/probes/function_scope.h"

#include "engine/memory/space.h"

static bool leaves(struct probe_thread *thread, enum branch_kind branch, guest_addr stack)
{
    uint64_t entry_height = stack_height(thread, thread->function_stack);
    uint64_t height = stack_height(thread, stack);

    stack_check_move(thread, thread->last_height, height);
    thread->last_height = height;
    if (height <= entry_height)
        return height == entry_height && branch == BRANCH_RETURN;
    /* A higher stack in another mapping is a coroutine's, which runs on the function's behalf. */
    return entry_height != thread->function_stack ||
           space_find(stack) == space_find(thread->function_stack);
}

struct scope_part function_scope_part(struct probe_thread *thread, const struct span *span)
{
    uint32_t word = 0;

    for (size_t slot = span->begin; slot < span->end; slot += word_length(word)) {
        word = span_word(span, slot);

        const struct stretch *stretch = word_stretch(word);

        if (!thread->function_stack && stretch->enters_chosen) {
            thread->last_height = stack_height(thread, span_value(span, PLANE_STACK, slot));
            return (struct scope_part){slot, span_value(span, PLANE_STACK, slot)};
        }
        if (thread->function_stack && stretch->branch >= BRANCH_INDIRECT_JUMP &&
            leaves(thread, stretch->branch, span_last_stack(span, slot, stretch)))
            return (struct scope_part){slot + word_length(word), 0};
    }
    return (struct scope_part){span->end, thread->function_stack};
}
