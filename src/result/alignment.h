/* Pairs the items of two lists in order, as diff does, so that the pairs are as alike as can be. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"
#include "result/sides.h"

#define UNPAIRED SIZE_MAX

struct pairing {
    size_t items[SIDES]; /* one may be UNPAIRED */
};

typedef VECTOR(struct pairing) pairings;

/* Items whose likeness is 0 are never paired. */
typedef unsigned likeness_of(size_t a, size_t b, const void *context);

/* Each item is in one pairing. Free `items`. */
pairings alignment_find(size_t a_count, size_t b_count, likeness_of *likeness, const void *context);
