#include "engine/probes/fetch_model.h"

#include "engine/probes/last_level.h"
#include "engine/probes/tally.h"

struct fetch_model fetch_model_create(struct cache_geometry geometry, enum counter counter,
                                      bool feeds_last_level)
{
    return (struct fetch_model){
        .cache = numbered_cache_create(geometry, 2UL * MOST_STRETCHES),
        .lines = probe_alloc_table(MOST_STRETCHES * sizeof(struct line_pair)),
        .crossing_steps = probe_alloc_table(MOST_STRETCHES),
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
    model->crossing_steps[index] = stretch->crossing_step;
}

static void miss(const struct fetch_model *model, uint32_t index, size_t slot, unsigned step)
{
    tally_charge(slot + step, model->counter, 1);
    if (model->feeds_last_level)
        last_level_add_fetch(slot + step, &stretches[index], step);
}

void fetch_model_run_slowly(const struct fetch_model *model, uint32_t index, size_t slot,
                            uint64_t time)
{
    struct line_pair lines = model->lines[index];
    unsigned crossing_step = model->crossing_steps[index];
    bool first_missed = numbered_cache_misses(&model->cache, lines.first, time);
    bool last_missed = numbered_cache_misses(&model->cache, lines.last, time + 1);

    if (first_missed)
        miss(model, index, slot, 0);
    if (last_missed && (crossing_step || !first_missed))
        miss(model, index, slot, crossing_step);
}
