/* Where code comes from: whose it is, and which function it belongs to. The answers depend on the
 * guest's mappings alone, never on what has been translated. */
#pragma once

#include "engine/probes/state.h"

struct function {
    struct code_place start;
    bool is_stub, is_chosen;
    bool is_in_memory; /* bounds are unknown there, so each address stands for its function */
};

enum {
    FUNCTION_NONE,
    FUNCTION_SIGNAL, /* stands for the kernel, between a signal and its handler */
    FUNCTION_FIRST,
};

/* By index. */
extern struct function *functions;

struct origin {
    uint32_t owner;
    struct code_place place;
    const struct function *function; /* null in a run without symbols */
    guest_addr start, end; /* of the function. Without bounds, both are the mapping's end */
};

/* The owner of this address space's private memory. Caches tell equal addresses apart by owner. */
extern uint32_t origin_space_owner;

void origin_init(void);
void origin_enter_space(int pid);

/* For a mapped address. */
struct origin origin_find(guest_addr address);

static inline bool origin_is_chosen_entry(const struct origin *origin)
{
    return origin->function && origin->function->is_chosen &&
           origin->function->start.offset == origin->place.offset;
}
