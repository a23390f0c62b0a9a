/* Picks a few intervals of a run that stand for all of it, in the manner of SimPoint.
 *
 * An interval is described by the code that it ran, projected on a few random directions, and by
 * its rate of cache misses, since one loop may run on small data and on large. k-means groups like
 * intervals, and each group is represented by the one nearest to its centre. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

enum {
    PHASE_DIRECTIONS = 64,
    PHASE_MOST_INTERVALS = 100000,
};

struct phase_interval {
    uint64_t start, instructions, misses;
    float code[PHASE_DIRECTIONS];
};

/* Zeroed memory is empty. */
struct phases {
    VECTOR(struct phase_interval) intervals;
    uint64_t length; /* of the latest; earlier ones may be shorter by powers of two */
    uint64_t instructions, misses;
};

struct phase {
    uint64_t start, instructions, misses; /* of the interval that stands for it */
    double weight;                        /* its share of all instructions */
};

typedef VECTOR(struct phase) phase_list;

void phases_begin_interval(struct phases *phases, uint64_t length, uint64_t misses);
void phases_add_block(struct phases *phases, uint64_t block, uint64_t instructions);

/* In order. There are fewer than `most` if the run has no more to tell. Free `items`. */
phase_list phases_pick(struct phases *phases, size_t most);
