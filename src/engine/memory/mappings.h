/* The sorted record of the guest's mappings. It only keeps the books: space.c changes the host. */
#pragma once

#include "engine/memory/space.h"

enum {
    MAPPINGS_LIMIT = 60000, /* leaves the engine some of Linux's default of 65,530 */
};

size_t mappings_count(void);

/* Replaces whatever the range held. */
void mappings_add(const struct mapping *mapping);
void mappings_remove(guest_addr start, guest_addr end);

/* Calls `change` on each part of a mapping within the range. */
void mappings_change(guest_addr start, guest_addr end,
                     void (*change)(struct mapping *mapping, uint64_t value), uint64_t value);

bool mappings_are_free(guest_addr start, guest_addr end);

/* The highest free place of `size` bytes between the bounds, or 0. */
guest_addr mappings_find_room(guest_addr low, guest_addr high, uint64_t size);
