/* The modelled branch predictor: a guess for each branch, and tagged tables over ever longer
 * histories of the path, of which the longest that knows the case decides. Returns are always
 * predicted.
 *
 * A branch goes by the order in which the model first met it, and not by its address. So two
 * collide no more or less after a relink. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/memory/guest.h"

enum {
    HISTORY_COUNT = 3
};

struct path {
    uint64_t histories[HISTORY_COUNT];
};

/* Zeroed for a branch that is new, which is taken to be predicted. */
struct branch_state {
    uint32_t last_target;
    uint8_t confidence;
    bool is_known, has_varied;
};

void predictor_init(void);

static inline uint64_t path_step(uint32_t id)
{
    return (id * 0x9e3779b97f4a7c15ULL) ^ (id * 0x9e3779b97f4a7c15ULL >> 32);
}

/* For each taken branch. The histories hold about 5, 13 and 32. */
static inline void path_follow(struct path *path, uint32_t id)
{
    path->histories[0] = (path->histories[0] << 13) + path_step(id);
    path->histories[1] = (path->histories[1] << 5) + path_step(id);
    path->histories[2] = (path->histories[2] << 2) + path_step(id);
}

/* Whether the branch has always gone this way, so that there is nothing to learn. */
static inline bool predictor_is_sure(const struct branch_state *state, bool taken)
{
    return state->is_known & !state->has_varied & (!!state->confidence == taken);
}

/* These learn the outcome, and say whether it was mispredicted. */
bool predictor_misses_direction(const struct path *path, struct branch_state *state, uint32_t id,
                                bool taken);
bool predictor_misses_target(const struct path *path, struct branch_state *state, uint32_t id,
                             guest_addr target);
