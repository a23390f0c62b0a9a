/* Set-associative caches with true LRU replacement. The virtual address picks the set. A line is
 * known by its address and its owner, so equal addresses in two processes do not meet. */
#pragma once

#include "base/macros.h"
#include "base/probe_protocol.h"

enum {
    /* Above the line number of any user address. */
    CACHE_OWNER_SHIFT = 43
};

/* For lines that are known only by their address. */
struct cache {
    uint64_t *tags; /* each set's, the most recently used first */
    uint64_t set_mask;
    uint32_t ways, line_shift;
};

/* `tags` is zeroed, with one for each line. No owner is 0. */
struct cache cache_create(struct cache_geometry geometry, uint64_t *tags);

bool cache_misses_slowly(const struct cache *cache, uint32_t owner, uint64_t address,
                         unsigned bytes);

static inline uint64_t cache_tag(uint32_t owner, uint64_t line)
{
    return (uint64_t)owner << CACHE_OWNER_SHIFT ^ line;
}

/* Uses the line with this number, and says whether it was absent. */
static inline bool cache_line_misses(const struct cache *cache, uint32_t owner, uint64_t line)
{
    uint64_t *set = &cache->tags[(line & cache->set_mask) * cache->ways];
    uint64_t tag = cache_tag(owner, line), carried = tag;

    for (uint32_t way = 0; way < cache->ways; way++) {
        uint64_t displaced = set[way];

        set[way] = carried;
        if (displaced == tag)
            return false;
        carried = displaced;
    }
    return true;
}

/* Whether the bytes lie in one line, which is the one of its set that was used last. */
static inline bool cache_used_last(const struct cache *cache, uint32_t owner, uint64_t address,
                                   unsigned bytes)
{
    uint64_t line = address >> cache->line_shift;

    return line == (address + bytes - 1) >> cache->line_shift &&
           cache->tags[(line & cache->set_mask) * cache->ways] == cache_tag(owner, line);
}

/* Uses all the lines that the bytes lie in, and says whether any was absent. */
static inline bool cache_misses(const struct cache *cache, uint32_t owner, uint64_t address,
                                unsigned bytes)
{
    return UNLIKELY(!cache_used_last(cache, owner, address, bytes)) &&
           cache_misses_slowly(cache, owner, address, bytes);
}

/* For lines that were numbered beforehand, as those of code are. A hit takes no search: it only
 * stamps the line's way with the time. Ways and lines are numbered from 1. */
struct numbered_cache {
    uint32_t *way_of;  /* by line; 0 if absent */
    uint32_t *line_in; /* by way */
    uint64_t *stamps;  /* by way */
    uint64_t set_mask;
    uint32_t ways, line_shift;
};

/* Uses the line with this number and address, and says whether it was absent. Time starts at 1. */
bool numbered_cache_misses(struct numbered_cache *cache, uint32_t line, uint64_t address,
                           uint64_t time);
