#include "engine/probes/cache.h"

struct cache cache_create(struct cache_geometry geometry, uint64_t *tags)
{
    return (struct cache){
        .tags = tags,
        .set_mask = geometry.bytes / geometry.line_bytes / geometry.ways - 1,
        .ways = geometry.ways,
        .line_shift = __builtin_ctz(geometry.line_bytes),
    };
}

bool cache_misses_slowly(const struct cache *cache, uint32_t owner, uint64_t address,
                         unsigned bytes)
{
    uint64_t last = (address + bytes - 1) >> cache->line_shift;
    bool missed = false;

    for (uint64_t line = address >> cache->line_shift; line <= last; line++)
        missed |= cache_line_misses(cache, owner, line);
    return missed;
}

static uint32_t oldest_way(const struct numbered_cache *cache, uint64_t address)
{
    uint32_t first = 1 + (address >> cache->line_shift & cache->set_mask) * cache->ways;
    uint32_t oldest = first;
    uint64_t oldest_stamp = cache->stamps[first];

    for (uint32_t way = first + 1; way < first + cache->ways; way++) {
        uint64_t stamp = cache->stamps[way];

        oldest = stamp < oldest_stamp ? way : oldest;
        oldest_stamp = MIN(stamp, oldest_stamp);
    }
    return oldest;
}

bool numbered_cache_misses(struct numbered_cache *cache, uint32_t line, uint64_t address,
                           uint64_t time)
{
    uint32_t way = cache->way_of[line];
    bool missed = !way;

    if (missed) {
        way = oldest_way(cache, address);
        cache->way_of[cache->line_in[way]] = 0;
        cache->way_of[line] = way;
        cache->line_in[way] = line;
    }
    cache->stamps[way] = time;
    return missed;
}
