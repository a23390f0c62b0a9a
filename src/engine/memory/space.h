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
    const char *label;       /* "[stack]", "[heap]" or null */
};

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

/* Pointers to mappings hold until the space next changes. */
const struct mapping *space_find(guest_addr address);

/* The first mapping that ends above `address`: walks the space in order. */
const struct mapping *space_next(guest_addr address);
