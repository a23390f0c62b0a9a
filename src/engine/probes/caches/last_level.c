#include "engine/probes/caches/last_level.h"

#include "base/alloc.h"
#include "engine/memory/shared.h"
#include "engine/probes/tally.h"

enum {
    MOST_WAITING_ACCESSES = 256 /* one `rep` instruction can miss without end */
};

struct fetch {
    const struct stretch *stretch;
    uint32_t slot;
    bool is_crossing;
};

struct last_level_access {
    cache_key key;
    uint32_t slot;
    uint16_t bytes;
    bool loads;
};

static RUN_SHARED struct ordered_cache cache;
static VECTOR(struct fetch) fetches;
static size_t next_fetch;
static struct last_level_access accesses[MOST_WAITING_ACCESSES];
static size_t access_count;

void last_level_init(void)
{
    cache = ordered_cache_create(probe_settings->caches[CACHE_LL]);
}

void last_level_add_fetch(size_t slot, const struct stretch *stretch, bool is_crossing)
{
    __builtin_prefetch(stretch);
    VECTOR_PUSH(&fetches, (struct fetch){stretch, slot, is_crossing});
}

void last_level_add_access(size_t slot, cache_key key, unsigned bytes, bool loads)
{
    __builtin_prefetch(&cache.lines[cache_first_way(&cache.shape, key)]);
    accesses[access_count++] = (struct last_level_access){key, slot, bytes, loads};
    if (access_count == MOST_WAITING_ACCESSES)
        last_level_run_accesses();
}

static void run_fetches(size_t last_slot)
{
    for (; next_fetch < fetches.count && fetches.items[next_fetch].slot <= last_slot;
         next_fetch++) {
        const struct fetch *fetch = &fetches.items[next_fetch];
        const struct stretch *stretch = fetch->stretch;
        struct extent code = fetch->is_crossing ? stretch->crossing_code : stretch->first_code;

        if (ordered_cache_misses(
                &cache, cache_key_of(stretch->owner, stretch->address + code.offset), code.bytes))
            tally_charge(fetch->slot, COUNTER_LL_FETCH_MISSES, 1);
    }
}

void last_level_run_accesses(void)
{
    for (const struct last_level_access *access = accesses; access < accesses + access_count;
         access++) {
        run_fetches(access->slot);
        if (ordered_cache_misses(&cache, access->key, access->bytes))
            tally_charge(access->slot,
                         access->loads ? COUNTER_LL_LOAD_MISSES : COUNTER_LL_STORE_MISSES, 1);
    }
    access_count = 0;
}

void last_level_run_all(void)
{
    last_level_run_accesses();
    run_fetches(SIZE_MAX);
    fetches.count = next_fetch = 0;
}
