#include "engine/probes/caches/fetch_model.h"

#include "engine/probes/caches/last_level.h"
#include "engine/probes/caches/line_log.h"
#include "engine/probes/tally.h"

struct fetch_model fetch_model_create(struct cache_geometry geometry, enum counter counter,
                                      bool feeds_last_level)
{
    return (struct fetch_model){
        .cache = numbered_cache_create(geometry, 2UL * MOST_STRETCHES),
        .lines = probe_alloc_table(MOST_STRETCHES * sizeof(struct line_pair)),
        .crossing_ops = probe_alloc_table(MOST_STRETCHES),
        .counter = counter,
        .feeds_last_level = feeds_last_level,
    };
}

void fetch_model_add_stretch(const struct fetch_model *model, uint32_t index)
{
    const struct stretch *stretch = &stretches[index];
    cache_key key = cache_key_of(stretch->owner, stretch->address);

    model->lines[index] = (struct line_pair){
        numbered_cache_number(&model->cache, key),
        numbered_cache_number(&model->cache, key + stretch->bytes - 1),
    };
    model->crossing_ops[index] = stretch->crossing_op;
}

static void miss(const struct fetch_model *model, uint32_t index, size_t slot, unsigned op)
{
    tally_charge(slot + op, model->counter, 1);
    if (model->feeds_last_level)
        last_level_add_fetch(slot + op, &stretches[index], op);
}

void fetch_model_run_slowly(const struct fetch_model *model, uint32_t index, size_t slot,
                            uint64_t time)
{
    struct line_pair lines = model->lines[index];
    unsigned crossing_op = model->crossing_ops[index];
    bool first_missed = numbered_cache_misses(&model->cache, lines.first, time);
    bool last_missed = numbered_cache_misses(&model->cache, lines.last, time + 1);

    if (first_missed)
        miss(model, index, slot, 0);
    if (last_missed && (crossing_op || !first_missed))
        miss(model, index, slot, crossing_op);
}

uint64_t fetch_model_run_lines(const struct fetch_model *model, const uint32_t *entries,
                               size_t count, uint64_t time)
{
    const int32_t *const way_of = model->cache.way_of;
    uint64_t *const stamps = model->cache.stamps;
    const uint32_t *last_miss = NULL;
    uint64_t misses = 0;

#pragma GCC unroll 4
    for (const uint32_t *entry = entries; entry < entries + count; entry++, time++) {
        int64_t way = way_of[*entry >> LINE_NUMBER_SHIFT];

        if (LIKELY(way >= 0)) {
            stamps[way] = time;
            continue;
        }
        numbered_cache_misses(&model->cache, *entry >> LINE_NUMBER_SHIFT, time);
        misses += !(*entry & LINE_IS_SECOND) || last_miss != entry - 1;
        last_miss = entry;
    }
    return misses;
}
