#include "engine/probes/heap/allocations.h"

#include "engine/memory/shared.h"
#include "engine/probes/heap/peaks.h"
#include "engine/probes/tally.h"

/* What makes a stretch worth a look. */
enum mark {
    MARK_ENTERS = 1 << 0,
    MARK_MAY_LEAVE = 1 << 1,
    MARK_OWN_HEAP = 1 << 2,
};

static RUN_SHARED uint8_t *marks;

void allocations_init(void)
{
    marks = probe_alloc_table(MOST_STRETCHES);
}

void allocations_add_stretch(uint32_t index)
{
    const struct stretch *stretch = &stretches[index];
    const struct function *function = stretch->function;

    marks[index] =
        (function->allocator && stretch->offset == function->start.offset ? MARK_ENTERS : 0) |
        (stretch->branch >= BRANCH_INDIRECT_JUMP ? MARK_MAY_LEAVE : 0) |
        (function->own_heap ? MARK_OWN_HEAP : 0);
}

static struct allocator_call read_call(enum allocator allocator, const struct span *span,
                                       size_t slot)
{
    uint64_t first = span_value(span, PLANE_FIRST_ARGUMENT, slot);
    uint64_t second = span_value(span, PLANE_SECOND_ARGUMENT, slot);
    uint64_t third = span_value(span, PLANE_THIRD_ARGUMENT, slot);

    switch (allocator) {
    case ALLOCATOR_MALLOC:
        return (struct allocator_call){.bytes = first};
    case ALLOCATOR_MEMALIGN:
        return (struct allocator_call){.bytes = second};
    case ALLOCATOR_CALLOC:
        return (struct allocator_call){.bytes = first * second};
    case ALLOCATOR_HEAP_CALLOC:
        return (struct allocator_call){.bytes = second * third};
    case ALLOCATOR_POSIX_MEMALIGN:
        return (struct allocator_call){.bytes = third, .answer = first};
    case ALLOCATOR_REALLOC:
        return (struct allocator_call){.bytes = second, .freed = first};
    case ALLOCATOR_REALLOCARRAY:
        return (struct allocator_call){.bytes = second * third, .freed = first};
    case ALLOCATOR_HEAP_REALLOC:
        return (struct allocator_call){.bytes = third, .freed = second};
    case ALLOCATOR_FREE:
        return (struct allocator_call){.freed = first};
    default:
        return (struct allocator_call){0};
    }
}

static void enter(struct probe_thread *thread, const struct span *span, size_t slot,
                  enum allocator allocator)
{
    struct allocator_call *call = &thread->allocating;

    *call = read_call(allocator, span, slot);
    call->allocator = allocator;
    call->height = stack_height(thread, span_value(span, PLANE_STACK, slot));
    call->freed_block = call->freed ? peaks_remove_block(call->freed) : 0;
}

/* The allocator has just written what these two read, so they touch no new page. */
static uint64_t string_bytes(guest_addr string)
{
    uint64_t bytes = 0;

    for (char byte = 1; byte && guest_read(string + bytes, &byte, 1);)
        bytes++;
    return bytes;
}

static guest_addr block_of(const struct allocator_call *call, uint64_t result)
{
    guest_addr block = 0;

    if (call->allocator != ALLOCATOR_POSIX_MEMALIGN)
        return call->allocator == ALLOCATOR_FREE ? 0 : result;
    return (int)result == 0 && guest_read(call->answer, &block, sizeof block) ? block : 0;
}

static void finish(struct probe_thread *thread, uint64_t result, size_t slot, bool is_counted)
{
    const struct allocator_call *call = &thread->allocating;
    guest_addr block = block_of(call, result);

    if (!block) {
        if (call->freed_block && call->bytes) /* a realloc that failed */
            peaks_restore_block(call->freed, call->freed_block);
        return;
    }

    uint64_t bytes = call->allocator == ALLOCATOR_STRDUP ? string_bytes(block) : call->bytes;
    uint64_t growth = peaks_add_block(thread, is_counted, block, bytes);

    tally_charge(slot, COUNTER_HEAP_ALLOCATIONS, 1);
    tally_charge(slot, COUNTER_HEAP_BYTES, bytes);
    tally_charge(slot, COUNTER_HEAP_GROWTH, growth);
}

/* An exception leaves above the return address, and allocates nothing. */
static void maybe_leave(struct probe_thread *thread, const struct span *span, size_t slot,
                        const struct stretch *stretch, bool is_counted)
{
    size_t last = slot + stretch->op_count - 1;
    uint64_t height = stack_height(thread, span_value(span, PLANE_STACK, last));
    bool returns = height == thread->allocating.height && stretch->branch == BRANCH_RETURN;

    if (returns)
        finish(thread, span_value(span, PLANE_RESULT, last), last, is_counted);
    if (returns || height > thread->allocating.height)
        thread->allocating.allocator = ALLOCATOR_NONE;
}

void allocations_follow(struct probe_thread *thread, const struct span *span, bool is_counted)
{
    const struct span copy = *span; /* which stays in registers */
    const uint8_t *const all_marks = marks;
    unsigned sought = (thread->allocating.allocator ? MARK_MAY_LEAVE : MARK_ENTERS) |
                      (is_counted ? MARK_OWN_HEAP : 0);
    uint32_t word = 0;

    for (size_t slot = copy.begin; slot < copy.end; slot += word_length(word)) {
        word = span_word(&copy, slot);

        unsigned mark = all_marks[word_index(word)];

        if (LIKELY(!(mark & sought)))
            continue;

        const struct stretch *stretch = word_stretch(word);

        if (mark & sought & MARK_OWN_HEAP)
            probe_outcome->own_heaps |= 1U << stretch->function->own_heap;
        if (mark & sought & MARK_ENTERS)
            enter(thread, span, slot, stretch->function->allocator);
        if (thread->allocating.allocator && (mark & MARK_MAY_LEAVE))
            maybe_leave(thread, span, slot, stretch, is_counted);
        sought = (thread->allocating.allocator ? MARK_MAY_LEAVE : MARK_ENTERS) |
                 (sought & ~mark & MARK_OWN_HEAP);
    }
}
