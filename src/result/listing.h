/* One side of an annotation: what a function of one profile has, in order. */
#pragma once

#include "result/annotation.h"

struct listed {
    const char *file; /* or null */
    unsigned line;
    uint64_t address;
    char *text;     /* null for a line of source */
    uint64_t shape; /* what it is, whatever its place; for a line, what it calls */
    uint64_t calls;
    uint64_t *self, *inclusive; /* in the profile's storage */
    bool is_inlined, follows_gap;
};

typedef VECTOR(struct listed) listing;

listing listing_create(enum annotation_kind kind, struct profile *profile,
                       const struct profile_function *function);
void listing_free(listing *items);
