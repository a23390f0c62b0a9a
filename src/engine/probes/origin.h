/* Where code comes from: whose it is, and which function it belongs to. The answers depend on the
 * guest's mappings alone, never on what has been translated. */
#pragma once

#include "engine/probes/state.h"

struct function {
    struct code_place start;
    bool is_stub, is_chosen, leaves_goroutine, resumes_goroutine; /* see `function_traits` */
    uint8_t allocator, own_heap;
    bool is_in_memory; /* bounds are unknown there, so each address stands for its function */
    uint32_t inlined_count;
    const struct inlined_range *inlined;
};

enum {
    FUNCTION_NONE,
    FUNCTION_SIGNAL, /* stands for the kernel, between a signal and its handler */
    FUNCTION_CUT,    /* and this for the callers that were left out of a stack */
    FUNCTION_FIRST,
};

/* By index. */
extern struct function *functions;

struct origin {
    uint32_t owner;
    struct code_place place;
    const struct function *function; /* null in a run without symbols */
    uint32_t
        inlining; /* a function that stands for the chain of inlined calls here, or FUNCTION_NONE */
    /* Of the function, as far as `inlining` holds. Without bounds, both are the mapping's end. */
    guest_addr start, end;
};

/* The owner of this address space's private memory. Caches tell equal addresses apart by owner. */
extern uint32_t origin_space_owner;

void origin_init(void);
void origin_enter_space(int pid);

/* For a mapped address. */
struct origin origin_find(guest_addr address);

static inline bool origin_is_entry(const struct origin *origin)
{
    return origin->function && origin->function->start.offset == origin->place.offset;
}

/* Whether --function begins to count here. */
static inline bool origin_is_chosen(const struct origin *origin)
{
    return (origin_is_entry(origin) && origin->function->is_chosen) ||
           (origin->inlining && functions[origin->inlining].is_chosen);
}
