/* As in cachegrind, an access that straddles lines is one miss at most in each level, and the write
 * of a read-modify-write always hits. */
#include "engine/probes/caches/data_model.h"

#include "engine/memory/shared.h"
#include "engine/probes/caches/last_level.h"
#include "engine/probes/tally.h"

#define DATA_TLB ((struct cache_geometry){64 * PAGE_BYTES, 4, PAGE_BYTES})

enum {
    USUAL_LINE_SHIFT = 6,
    PAGE_SHIFT = 12,
    MOST_LISTED_BYTES = 64,
};

struct level {
    struct hinted_cache cache;
    enum counter load_misses, store_misses;
    bool feeds_last_level;
};

RUN_SHARED struct stretch_data *data_model_stretches;
struct listed_access data_model_list[LIST_LENGTH + LISTED_AT_ONCE];

static RUN_SHARED struct level levels[2];
static RUN_SHARED size_t level_count;

void data_model_init(bool has_cache, bool has_tlb, bool feeds_last_level)
{
    data_model_stretches = probe_alloc_table(MOST_STRETCHES * sizeof *data_model_stretches);
    if (has_cache)
        levels[level_count++] =
            (struct level){hinted_cache_create(probe_settings->caches[CACHE_D1]),
                           COUNTER_D1_LOAD_MISSES, COUNTER_D1_STORE_MISSES, feeds_last_level};
    if (has_tlb)
        levels[level_count++] =
            (struct level){hinted_cache_create(DATA_TLB), COUNTER_DTLB_LOAD_MISSES,
                           COUNTER_DTLB_STORE_MISSES, false};
}

static bool can_be_listed(const struct stretch *stretch, const struct data_access *access)
{
    return stretch->ops[access->op].form == FORM_PLAIN && access->segment == SEGMENT_FLAT &&
           access->bytes <= MOST_LISTED_BYTES;
}

/* The stretches that begin alike share one copy, as long as the longest needs. */
static struct listed_access *listed_form(const struct stretch *stretch)
{
    static RUN_SHARED const struct op *last_ops;
    static RUN_SHARED struct listed_access *last_listed;

    if (stretch->ops != last_ops) {
        last_ops = stretch->ops;
        last_listed = probe_alloc(stretch->kept_accesses * sizeof *last_listed);
    }
    return last_listed;
}

void data_model_add_stretch(uint32_t index)
{
    const struct stretch *stretch = &stretches[index];
    struct listed_access *listed = listed_form(stretch);
    struct stretch_data *data = &data_model_stretches[index];

    *data = (struct stretch_data){listed, stretch->access_count,
                                  stretch->loads | stretch->stores << STORES_SHIFT};
    for (unsigned i = 0; i < stretch->access_count; i++) {
        const struct data_access *access = &stretch->accesses[i];

        listed[i] =
            (struct listed_access){access->in_log, access->displacement, access->bytes,
                                   access->op - access->in_log % PLANE_SLOTS, access->loads};
        if (!can_be_listed(stretch, access))
            data->access_count = IRREGULAR_COUNT;
    }
}

/* `slot` is the instruction's. */
static void refer(struct level *level, size_t slot, guest_addr address, unsigned bytes, bool loads)
{
    if (!hinted_cache_misses(&level->cache, address, bytes))
        return;
    tally_charge(slot, loads ? level->load_misses : level->store_misses, 1);
    if (level->feeds_last_level)
        last_level_add_access(slot, cache_key_of(origin_space_owner, address), bytes, loads);
}

__attribute__((noinline)) static void refer_listed(struct level *level, const uint64_t *planes,
                                                   struct listed_access access, uint64_t time)
{
    level->cache.time = time;
    refer(level, access.in_log % PLANE_SLOTS + access.ops_after_value,
          planes[access.in_log] + access.displacement, access.bytes, access.loads);
}

/* `line_shift` is the level's, or that as a constant. An access's place in the list gives its time,
 * with a moment for each line that it may reach. */
ALWAYS_INLINE void run_list(struct level *level, unsigned line_shift, const uint64_t *planes,
                            const struct listed_access *end)
{
    enum {
        HINT_SHIFT = 4
    };
    _Static_assert(sizeof(struct hint) == 1 << HINT_SHIFT, "a hint is found with one shift");
    const char *const hints = (const char *)level->cache.hints;
    const uint64_t hint_mask = level->cache.hint_mask << HINT_SHIFT;
    const uint64_t start_time = level->cache.time + 1 - (uintptr_t)data_model_list;

#pragma GCC unroll 4
    for (const struct listed_access *access = data_model_list; access < end; access++) {
        guest_addr address = planes[access->in_log] + access->displacement;
        const struct hint *hint =
            (const struct hint *)(hints + (address >> (line_shift - HINT_SHIFT) & hint_mask));

        if (LIKELY(address + access->bytes - hint->line <= 1ULL << line_shift))
            *hint->stamp = start_time + (uintptr_t)access;
        else
            refer_listed(level, planes, *access, start_time + (uintptr_t)access);
    }
    level->cache.time = start_time + (uintptr_t)end;
}

void data_model_run_list(const struct span *span, const struct listed_access *end,
                         uint32_t loads_and_stores)
{
    tally_opened->counts[COUNTER_LOADS] += (uint16_t)loads_and_stores;
    tally_opened->counts[COUNTER_STORES] += loads_and_stores >> STORES_SHIFT;
    for (struct level *level = levels; level < levels + level_count; level++) {
        hinted_cache_set_owner(&level->cache, origin_space_owner);
        if (level->cache.shape.line_shift == USUAL_LINE_SHIFT)
            run_list(level, USUAL_LINE_SHIFT, span->planes, end);
        else if (level->cache.shape.line_shift == PAGE_SHIFT)
            run_list(level, PAGE_SHIFT, span->planes, end);
        else
            run_list(level, level->cache.shape.line_shift, span->planes, end);
    }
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

        for (const struct reference *one = references->items;
             one < references->items + references->count; one++)
            refer(level, slot, one->address + moved, one->access->bytes, one->access->loads);
        round += 1 + rounds_that_hit(&level->cache.shape, references, moved);
    }
}

static void count_references(size_t slot, const struct op *op, const struct references *references)
{
    for (unsigned i = 0; op->form != FORM_PLAIN && i < references->count; i++) {
        tally_charge(slot, COUNTER_LOADS, references->items[i].access->loads * references->rounds);
        tally_charge(slot, COUNTER_STORES,
                     references->items[i].access->stores * references->rounds);
    }
    if (op->form == FORM_REPEATED)
        tally_charge(slot, COUNTER_REP_ITERATIONS, references->rounds);
}

void data_model_run_irregular(const struct span *span, size_t slot, const struct stretch *stretch)
{
    struct references references;

    tally_opened->counts[COUNTER_LOADS] += stretch->loads;
    tally_opened->counts[COUNTER_STORES] += stretch->stores;
    for (unsigned i = 0; i < stretch->op_count; i++) {
        if (!stretch->ops[i].access_count)
            continue;
        span_references(span, slot, stretch, i, &references);
        count_references(slot + i, &stretch->ops[i], &references);
        for (struct level *level = levels; level < levels + level_count; level++)
            refer_all(level, slot + i, &references);
    }
}
