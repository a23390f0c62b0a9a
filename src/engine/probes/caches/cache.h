/* Set-associative caches with true LRU replacement, in three forms that differ only in what is
 * fast. The virtual address picks the set. */
#pragma once

#include "base/macros.h"
#include "protocol/probes.h"

/* An address and its owner in one word, so that equal addresses in two processes do not meet. No
 * owner is 0, and no guest address reaches the owner's bits. */
typedef uint64_t cache_key;

static inline cache_key cache_key_of(uint32_t owner, uint64_t address)
{
    return ((uint64_t)owner << 46) + address;
}

struct cache_shape {
    uint64_t set_mask;
    uint32_t ways, line_shift;
};

/* Where among all ways the set for `key` begins. */
static inline size_t cache_first_way(const struct cache_shape *shape, cache_key key)
{
    return (key >> shape->line_shift & shape->set_mask) * shape->ways;
}

/* The smallest form, for a cache that is large and seldom used. */
struct ordered_cache {
    struct cache_shape shape;
    uint64_t *lines; /* each set's, the most recently used first */
};

struct ordered_cache ordered_cache_create(struct cache_geometry geometry);

/* Uses all the lines that the bytes lie in, and says whether any was absent. */
bool ordered_cache_misses(const struct ordered_cache *cache, cache_key key, unsigned bytes);

/* For lines that are known beforehand, as those of code are. They get numbers, so a hit takes no
 * search: it only stamps the line's way with the time. */
struct numbered_cache {
    struct cache_shape shape;
    int32_t *way_of;   /* by line; for an absent one, the complement of its set's first way */
    uint32_t *line_in; /* by way */
    uint64_t *stamps;  /* by way */
    struct shared_map *numbers;
};

struct numbered_cache numbered_cache_create(struct cache_geometry geometry, size_t most_lines);
uint32_t numbered_cache_number(const struct numbered_cache *cache, cache_key key);

/* Uses the line with this number, and says whether it was absent. Time starts at 1. */
bool numbered_cache_misses(const struct numbered_cache *cache, uint32_t line, uint64_t time);

/* For lines that are known only by their address. A table with room for many times as many leads
 * most of them straight to their stamp. */
struct hinted_cache {
    struct cache_shape shape;
    struct hint {
        uint64_t line; /* the address of one of the owner's lines that is present, or of none */
        uint64_t *stamp;
    } * hints;
    uint64_t hint_mask;
    cache_key *lines; /* by way */
    uint64_t *stamps; /* by way */
    uint64_t time;
    uint32_t owner;
};

struct hinted_cache hinted_cache_create(struct cache_geometry geometry);

/* Says whose addresses come next. */
void hinted_cache_set_owner(struct hinted_cache *cache, uint32_t owner);

/* Uses all the lines that the bytes lie in, and says whether any was absent. */
bool hinted_cache_misses(struct hinted_cache *cache, uint64_t address, unsigned bytes);
