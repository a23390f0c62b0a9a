/* The instruction cache and the instruction TLB. A fetch from the line that was fetched last
 * changes nothing, so a stretch needs two at most: its first op's, and its crossing op's. */
#pragma once

#include "engine/probes/caches/cache.h"
#include "engine/probes/stretch.h"

/* The lines that a stretch lies in, by number. They may be the same. */
struct line_pair {
    uint32_t first, last;
};

/* What a fetch needs of a stretch lies apart from it, to take less of the host's cache. */
struct fetch_model {
    struct numbered_cache cache;
    struct line_pair *lines; /* by stretch */
    uint8_t *crossing_ops;   /* by stretch */
    enum counter counter;
    bool feeds_last_level;
};

struct fetch_model fetch_model_create(struct cache_geometry geometry, enum counter counter,
                                      bool feeds_last_level);
void fetch_model_add_stretch(const struct fetch_model *model, uint32_t index);

void fetch_model_run_slowly(const struct fetch_model *model, uint32_t index, size_t slot,
                            uint64_t time);

/* For entries of line_log.h, a moment each from `time` on. Gives the misses. */
uint64_t fetch_model_run_lines(const struct fetch_model *model, const uint32_t *entries,
                               size_t count, uint64_t time);

/* Fetches the stretch, at `time` and the moment after, if that hits. Says whether it did. */
ALWAYS_INLINE bool fetch_model_hits(const struct fetch_model *model, size_t index, uint64_t time)
{
    int64_t first_way = model->cache.way_of[model->lines[index].first];
    int64_t last_way = model->cache.way_of[model->lines[index].last];

    if (UNLIKELY((first_way | last_way) < 0))
        return false;
    model->cache.stamps[first_way] = time;
    model->cache.stamps[last_way] = time + 1;
    return true;
}
