/* As in cachegrind, an access that straddles lines is one miss at most in each level, and the write
 * of a read-modify-write always hits. */
#include "engine/probes/data_model.h"

#include <stdlib.h>

#include "engine/memory/shared.h"
#include "engine/probes/last_level.h"
#include "engine/probes/tally.h"

#define DATA_TLB ((struct cache_geometry){64 * PAGE_BYTES, 4, PAGE_BYTES})

enum {
    USUAL_LINE_SHIFT = 6,
    PAGE_SHIFT = 12,
};

struct level {
    struct hinted_cache cache;
    enum counter load_misses, store_misses;
    bool feeds_last_level;
};

struct listed_access data_model_list[LIST_LENGTH + LISTED_AT_ONCE];

static RUN_SHARED struct level levels[2];
static RUN_SHARED size_t level_count;

void data_model_init(bool has_cache, bool has_tlb, bool feeds_last_level)
{
    if (has_cache)
        levels[level_count++] =
            (struct level){hinted_cache_create(probe_settings->caches[CACHE_D1]),
                           COUNTER_D1_LOAD_MISSES, COUNTER_D1_STORE_MISSES, feeds_last_level};
    if (has_tlb)
        levels[level_count++] =
            (struct level){hinted_cache_create(DATA_TLB), COUNTER_DTLB_LOAD_MISSES,
                           COUNTER_DTLB_STORE_MISSES, false};
}

/* `slot` is the stretch's. */
__attribute__((noinline)) static void refer(struct level *level, size_t slot,
                                            const struct data_access *access, cache_key key)
{
    if (!hinted_cache_misses(&level->cache, key, access->bytes))
        return;
    tally_charge(slot + access->step, access->loads ? level->load_misses : level->store_misses, 1);
    if (level->feeds_last_level)
        last_level_add_access(slot + access->step, key, access);
}

/* `line_shift` is the level's, or that as a constant. */
ALWAYS_INLINE void run_list(struct level *level, unsigned line_shift, const struct span *span,
                            const struct listed_access *end)
{
    const char *const accesses = (const char *)stretch_accesses;
    const uint64_t *const planes = span->planes;
    const struct hint *const hints = level->cache.hints;
    const uint64_t hint_mask = level->cache.hint_mask;
    uint64_t time = level->cache.time;
    cache_key bases[SEGMENT_COUNT];

    for (int segment = 0; segment < SEGMENT_COUNT; segment++)
        bases[segment] = cache_key_of(origin_space_owner, span->segment_bases[segment]);
#pragma GCC unroll 2
    for (const struct listed_access *listed = data_model_list; listed < end; listed++) {
        const struct data_access *access = (const struct data_access *)(accesses + listed->offset);
        cache_key key =
            planes[listed->slot + access->in_log] + access->displacement + bases[access->segment];
        const struct hint *hint = &hints[key >> line_shift & hint_mask];

        if (LIKELY(key + access->bytes - hint->line <= 1ULL << line_shift)) {
            *hint->stamp = ++time;
        } else {
            level->cache.time = time;
            refer(level, listed->slot, access, key);
            time = level->cache.time;
        }
    }
    level->cache.time = time;
}

void data_model_run_list(const struct span *span, const struct listed_access *end)
{
    for (struct level *level = levels; level < levels + level_count; level++)
        if (level->cache.shape.line_shift == USUAL_LINE_SHIFT)
            run_list(level, USUAL_LINE_SHIFT, span, end);
        else if (level->cache.shape.line_shift == PAGE_SHIFT)
            run_list(level, PAGE_SHIFT, span, end);
        else
            run_list(level, level->cache.shape.line_shift, span, end);
}

/* How many rounds after this one stay within the same lines. They would hit and change nothing,
 * unless the references evict each other. */
static uint64_t rounds_that_hit(const struct cache_shape *shape,
                                const struct references *references, int64_t moved)
{
    int64_t line_bytes = 1LL << shape->line_shift, room = line_bytes;

    if (references->rounds == 1 || references->count > shape->ways)
        return 0;
    for (unsigned i = 0; i < references->count; i++) {
        int64_t before = (int64_t)(references->items[i].address + moved) & (line_bytes - 1);
        int64_t after = line_bytes - before - references->items[i].access->bytes;

        if (after < 0)
            return 0;
        room = MIN(room, references->stride > 0 ? after : before);
    }
    return room >> __builtin_ctzl(references->stride);
}

static void refer_all(struct level *level, size_t slot, const struct references *references)
{
    for (uint64_t round = 0; round < references->rounds;) {
        int64_t moved = (int64_t)round * references->stride;

        for (unsigned i = 0; i < references->count; i++)
            refer(level, slot, references->items[i].access,
                  cache_key_of(origin_space_owner, references->items[i].address + moved));
        round += 1 + rounds_that_hit(&level->cache.shape, references, moved);
    }
}

static void count_references(size_t slot, const struct step *step,
                             const struct references *references)
{
    for (unsigned i = 0; step->form != FORM_PLAIN && i < references->count; i++) {
        tally_charge(slot, COUNTER_LOADS, references->items[i].access->loads * references->rounds);
        tally_charge(slot, COUNTER_STORES,
                     references->items[i].access->stores * references->rounds);
    }
    if (step->form == FORM_REPEATED)
        tally_charge(slot, COUNTER_REP_ITERATIONS, references->rounds);
}

void data_model_run_irregular(const struct span *span, size_t slot, const struct stretch *stretch)
{
    struct references references;

    for (unsigned i = 0; i < stretch->step_count; i++) {
        if (!stretch->steps[i].access_count)
            continue;
        span_references(span, slot, stretch, i, &references);
        count_references(slot + i, &stretch->steps[i], &references);
        for (struct level *level = levels; level < levels + level_count; level++)
            refer_all(level, slot, &references);
    }
}
