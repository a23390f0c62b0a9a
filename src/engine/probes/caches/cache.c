#include "engine/probes/caches/cache.h"

#include "engine/memory/shared_map.h"
#include "engine/probes/memory.h"

#define NO_LINE (1ULL << 63)

enum {
    HINTS_PER_LINE = 16,
    FEWEST_HINTS = 4096, /* more than the lines of the largest access */
    MOST_HINTS = 1 << 20,
};

static struct cache_shape shape_of(struct cache_geometry geometry)
{
    return (struct cache_shape){
        .set_mask = geometry.bytes / geometry.line_bytes / geometry.ways - 1,
        .ways = geometry.ways,
        .line_shift = __builtin_ctz(geometry.line_bytes),
    };
}

static void *alloc_ways(struct cache_geometry geometry, size_t bytes_each)
{
    return probe_alloc_table(geometry.bytes / geometry.line_bytes * bytes_each);
}

struct ordered_cache ordered_cache_create(struct cache_geometry geometry)
{
    return (struct ordered_cache){shape_of(geometry), alloc_ways(geometry, sizeof(uint64_t))};
}

static bool move_to_front(uint64_t *set, uint32_t ways, uint64_t line)
{
    uint64_t carried = line;

    for (uint32_t way = 0; way < ways; way++) {
        uint64_t displaced = set[way];

        set[way] = carried;
        if (displaced == line)
            return false;
        carried = displaced;
    }
    return true;
}

bool ordered_cache_misses(const struct ordered_cache *cache, cache_key key, unsigned bytes)
{
    const struct cache_shape shape = cache->shape;
    uint64_t last = (key + bytes - 1) >> shape.line_shift;
    bool missed = false;

    for (uint64_t line = key >> shape.line_shift; line <= last; line++)
        missed |=
            move_to_front(&cache->lines[(line & shape.set_mask) * shape.ways], shape.ways, line);
    return missed;
}

static inline size_t oldest_of(const uint64_t *stamps, size_t ways)
{
    uint64_t oldest_stamp = stamps[0];
    size_t oldest = 0;

#pragma GCC unroll 8
    for (size_t way = 1; way < ways; way++) {
        oldest = stamps[way] < oldest_stamp ? way : oldest;
        oldest_stamp = MIN(stamps[way], oldest_stamp);
    }
    return oldest;
}

/* Eight ways are so usual as to deserve code without a loop. */
static inline size_t oldest_way(const uint64_t *stamps, size_t first, size_t ways)
{
    return first + (ways == 8 ? oldest_of(stamps + first, 8) : oldest_of(stamps + first, ways));
}

struct numbered_cache numbered_cache_create(struct cache_geometry geometry, size_t most_lines)
{
    return (struct numbered_cache){
        .shape = shape_of(geometry),
        .way_of = probe_alloc_table((1 + most_lines) * sizeof(int32_t)),
        .line_in = alloc_ways(geometry, sizeof(uint32_t)),
        .stamps = alloc_ways(geometry, sizeof(uint64_t)),
        .numbers = probe_alloc(sizeof(struct shared_map)),
    };
}

/* Numbers start at 1: an empty way holds line 0. */
uint32_t numbered_cache_number(const struct numbered_cache *cache, cache_key key)
{
    uint64_t line = key >> cache->shape.line_shift;
    uintptr_t number = (uintptr_t)shared_map_find(cache->numbers, line, 0);

    if (!number) {
        number = cache->numbers->count + 1;
        shared_map_set(cache->numbers, line, 0, (void *)number);
        cache->way_of[number] = ~(int32_t)cache_first_way(&cache->shape, key);
    }
    return number;
}

bool numbered_cache_misses(const struct numbered_cache *cache, uint32_t line, uint64_t time)
{
    int32_t found = cache->way_of[line];
    size_t way = found;

    if (found < 0) {
        way = oldest_way(cache->stamps, ~found, cache->shape.ways);
        cache->way_of[cache->line_in[way]] = found;
        cache->way_of[line] = (int32_t)way;
        cache->line_in[way] = line;
    }
    cache->stamps[way] = time;
    return found < 0;
}

struct hinted_cache hinted_cache_create(struct cache_geometry geometry)
{
    size_t hint_count = FEWEST_HINTS;

    while (hint_count < MIN(geometry.bytes / geometry.line_bytes * HINTS_PER_LINE, MOST_HINTS))
        hint_count *= 2;

    struct hinted_cache cache = {
        .shape = shape_of(geometry),
        .hints = probe_alloc_table(hint_count * sizeof(struct hint)),
        .hint_mask = hint_count - 1,
        .lines = alloc_ways(geometry, sizeof(cache_key)),
        .stamps = alloc_ways(geometry, sizeof(uint64_t)),
    };

    for (size_t i = 0; i < hint_count; i++)
        cache.hints[i] = (struct hint){NO_LINE, cache.stamps};
    return cache;
}

static struct hint *hint_for(const struct hinted_cache *cache, cache_key line)
{
    return &cache->hints[line >> cache->shape.line_shift & cache->hint_mask];
}

void hinted_cache_set_owner(struct hinted_cache *cache, uint32_t owner)
{
    size_t way_count = (cache->shape.set_mask + 1) * cache->shape.ways;

    for (size_t way = 0; owner != cache->owner && way < way_count; way++)
        hint_for(cache, cache->lines[way])->line = NO_LINE;
    cache->owner = owner;
}

/* Gives `ways` if the line is absent. */
static inline size_t find_line(const cache_key *lines, size_t ways, cache_key line)
{
    size_t found = ways;

#pragma GCC unroll 8
    for (size_t way = 0; way < ways; way++)
        found = lines[way] == line ? way : found;
    return found;
}

static bool hinted_line_misses(struct hinted_cache *cache, uint64_t address)
{
    cache_key line = cache_key_of(cache->owner, address);
    size_t first = cache_first_way(&cache->shape, line), ways = cache->shape.ways;
    size_t way = first + (ways == 8 ? find_line(cache->lines + first, 8, line)
                                    : find_line(cache->lines + first, ways, line));
    bool missed = way == first + ways;

    if (missed) {
        way = oldest_way(cache->stamps, first, ways);
        /* At worst that is another line's hint, which is then found again. */
        hint_for(cache, cache->lines[way])->line = NO_LINE;
        cache->lines[way] = line;
    }
    *hint_for(cache, line) = (struct hint){address, &cache->stamps[way]};
    cache->stamps[way] = ++cache->time;
    return missed;
}

bool hinted_cache_misses(struct hinted_cache *cache, uint64_t address, unsigned bytes)
{
    uint64_t line_bytes = 1ULL << cache->shape.line_shift;
    uint64_t line_count = (address % line_bytes + bytes - 1) / line_bytes + 1;
    bool missed = false;

    for (uint64_t line = ALIGN_DOWN(address, line_bytes); line_count--; line += line_bytes)
        missed |= hinted_line_misses(cache, line);
    return missed;
}
