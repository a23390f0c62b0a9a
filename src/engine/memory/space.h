/* The guest's address space in this host process. The engine places every mapping, from the seed.
 * Calls take Linux's flags, and return an address, 0 or a negative errno. */
#pragma once

#include "engine/memory/backing.h"
#include "engine/memory/guest.h"

struct mapping {
    guest_addr start, end;
    int protection; /* as the guest sees it */
    bool shared;
    bool not_inherited;      /* MADV_DONTFORK */
    struct backing *backing; /* null for private anonymous memory */
    uint64_t offset;         /* of `start` in the backing */
    uint64_t version;        /* of the backing when it was mapped */
    bool ever_writable;
    const char *label; /* "[stack]", "[heap]" or null */
};

#define SPACE_LARGEST_STACK_BYTES (16ULL << 30)

extern const char SPACE_STACK[]; /* the label of the main stack */

void space_init(uint64_t seed);

/* `source` is null for anonymous memory. */
long space_map(guest_addr hint, uint64_t size, int protection, int flags,
               const struct map_source *source, uint64_t offset);
long space_unmap(guest_addr start, uint64_t size);
long space_protect(guest_addr start, uint64_t size, int protection);
long space_remap(guest_addr start, uint64_t old_size, uint64_t new_size, int flags,
                 guest_addr new_start);
long space_advise(guest_addr start, uint64_t size, int advice);
guest_addr space_set_break(guest_addr wanted);

/* Maps private anonymous memory at a free place. Returns 0 or -ENOMEM. */
long space_map_labelled(guest_addr start, uint64_t size, int protection, const char *label);

/* In the child of a fork. */
void space_drop_not_inherited(void);

/* Extends the main stack down to `address`, if that keeps it within its limit. */
bool space_grow_stack(guest_addr address);

/* `in_use` is a stack pointer, below which nothing is needed. */
void space_limit_stack(uint64_t limit_bytes, guest_addr in_use);

/* For a fault: the main stack's limit if the address lies just beyond that, or else 0. */
uint64_t space_outgrown_stack_limit(guest_addr address);

/* For a page that is mapped. */
bool space_is_resident(guest_addr page);

bool space_is_mapped(guest_addr start, uint64_t size);
uint64_t space_total_bytes(void);

/* Guest pages are never executable on the host, so an escape from translation faults. */
int space_host_protection(int guest_protection);

/* Pointers to mappings hold until the space next changes. */
const struct mapping *space_find(guest_addr address);

/* The first mapping that ends above `address`: walks the space in order. */
const struct mapping *space_next(guest_addr address);
