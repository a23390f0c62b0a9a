/* A set of addresses, as sorted ranges that do not touch. */
#pragma once

#include "base/alloc.h"
#include "engine/memory/guest.h"

struct range {
    guest_addr start, end;
};

typedef VECTOR(struct range) ranges;

/* The set's first piece within `bounds`. False if there is none. */
bool ranges_find(const ranges *set, struct range bounds, struct range *found);

/* The piece that holds the address; or else an empty one there. */
struct range ranges_around(const ranges *set, guest_addr address);

void ranges_add(ranges *set, struct range range);
void ranges_remove(ranges *set, struct range range);
