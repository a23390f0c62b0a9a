/* SplitMix64: a small seeded generator whose output is the same on every machine. */
#pragma once

#include <stdint.h>

struct random {
    uint64_t state;
};

/* Also serves as a hash of one word. */
static inline uint64_t random_mix(uint64_t word)
{
    word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
    word = (word ^ word >> 27) * 0x94d049bb133111eb;
    return word ^ word >> 31;
}

/* Each `stream` of a seed is independent, so that drawing from one never moves another. */
static inline struct random random_from_seed(uint64_t seed, uint64_t stream)
{
    return (struct random){random_mix(random_mix(seed + 1) + stream)};
}

static inline uint64_t random_next(struct random *random)
{
    return random_mix(random->state += 0x9e3779b97f4a7c15);
}

static inline uint64_t random_below(struct random *random, uint64_t limit)
{
    return (uint64_t)((unsigned __int128)random_next(random) * limit >> 64);
}
