#include "engine/probes/caches/models.h"

#include "base/error.h"
#include "engine/memory/shared.h"
#include "engine/probes/caches/branch_model.h"
#include "engine/probes/caches/data_model.h"
#include "engine/probes/caches/fetch_model.h"
#include "engine/probes/caches/last_level.h"
#include "engine/probes/caches/line_log.h"

#define INSTRUCTION_TLB ((struct cache_geometry){128 * PAGE_BYTES, 8, PAGE_BYTES})

enum model_part {
    PART_I1 = 1 << 0,
    PART_D1 = 1 << 1,
    PART_LL = 1 << 2,
    PART_ITLB = 1 << 3,
    PART_DTLB = 1 << 4,
    PART_PREDICTOR = 1 << 5,
    PART_BRANCHES = 1 << 6,
    PART_ACCESSES = 1 << 7, /* loads, stores and iterations */
    PARTS_OF_DATA = PART_D1 | PART_DTLB | PART_ACCESSES,
    PARTS_OF_BRANCHES = PART_PREDICTOR | PART_BRANCHES,
};

static RUN_SHARED unsigned parts;
static RUN_SHARED struct fetch_model i1, itlb;
static RUN_SHARED uint64_t fetch_time; /* of the last fetch, or later */

static void create_parts(void)
{
    if (parts & PART_I1)
        i1 = fetch_model_create(probe_settings->caches[CACHE_I1], COUNTER_I1_MISSES,
                                parts & PART_LL);
    if (parts & PART_ITLB)
        itlb = fetch_model_create(INSTRUCTION_TLB, COUNTER_ITLB_MISSES, false);
    if (parts & PART_LL)
        last_level_init();
    if (parts & PARTS_OF_BRANCHES)
        branch_model_init(parts & PART_PREDICTOR);
    if (parts & PARTS_OF_DATA)
        data_model_init(parts & PART_D1, parts & PART_DTLB, parts & PART_LL);
}

unsigned models_init(void)
{
    static const struct {
        uint64_t counters;
        unsigned part, watch;
    } needs[] = {
        {COUNTER_BIT(I1_MISSES), PART_I1, 0},
        {COUNTER_BIT(D1_LOAD_MISSES) | COUNTER_BIT(D1_STORE_MISSES), PART_D1, WATCH_DATA},
        {COUNTER_BIT(LL_MISSES), PART_LL, 0},
        {COUNTER_BIT(ITLB_MISSES), PART_ITLB, 0},
        {COUNTER_BIT(DTLB_LOAD_MISSES) | COUNTER_BIT(DTLB_STORE_MISSES), PART_DTLB, WATCH_DATA},
        {COUNTER_BIT(BRANCH_MISSES), PART_PREDICTOR, 0},
        {COUNTER_BIT(BRANCHES), PART_BRANCHES, 0},
        {COUNTER_BIT(LOADS) | COUNTER_BIT(STORES), PART_ACCESSES, WATCH_DATA},
        {COUNTER_BIT(REP_ITERATIONS), PART_ACCESSES, WATCH_REPEATS},
    };
    unsigned watch = 0;

    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (tally_needed_counters() & needs[i].counters) {
            parts |= needs[i].part;
            watch |= WATCH_STRETCHES | needs[i].watch;
        }
    create_parts();
    return watch & WATCH_DATA ? watch | WATCH_REPEATS : watch;
}

bool models_watch_fetches(void)
{
    return parts & (PART_I1 | PART_ITLB);
}

void models_add_stretch(uint32_t index)
{
    if (parts & PART_I1)
        fetch_model_add_stretch(&i1, index);
    if (parts & PART_ITLB)
        fetch_model_add_stretch(&itlb, index);
    if (parts & PARTS_OF_DATA)
        data_model_add_stretch(index);
    if (parts & PARTS_OF_BRANCHES)
        branch_model_add_stretch(index);
}

/* What a walk keeps in registers: copies, which no store can change. */
struct log_walk {
    struct fetch_model code;
    const struct stretch_data *all_data;
    struct listed_access *list_end;
    uint32_t sums; /* of `loads_and_stores`, over the list */
};

ALWAYS_INLINE void visit(struct log_walk *walk, const struct span *span,
                         const struct fetch_model *fetches, bool has_data, size_t slot,
                         uint64_t time, size_t index)
{
    if (fetches && !fetch_model_hits(&walk->code, index, time))
        fetch_model_run_slowly(fetches, index, slot, time);
    if (!has_data)
        return;

    const struct stretch_data *data = &walk->all_data[index];

    if (UNLIKELY(!data_model_has_room(walk->list_end, data))) {
        data_model_run_list(span, walk->list_end, walk->sums);
        walk->list_end = data_model_list;
        walk->sums = 0;
        if (!data_model_has_room(walk->list_end, data)) {
            data_model_run_irregular(span, slot, &stretches[index]);
            return;
        }
    }
    walk->sums += data->loads_and_stores;
    walk->list_end = data_model_add(walk->list_end, slot, data);
}

/* Each caller passes constants, so that the compiler drops what is not used. `fetches` may be null.
 */
ALWAYS_INLINE void walk_span(const struct span *span, const struct fetch_model *fetches,
                             bool has_data)
{
    const uint32_t *const words = span->words;
    const size_t end = span->end;
    const uint64_t start_time = fetch_time + 1; /* a stretch has a moment for each line */
    struct log_walk walk = {.all_data = data_model_stretches, .list_end = data_model_list};
    size_t slot = span->begin;

    if (fetches)
        walk.code = *fetches;
    for (size_t next; (next = slot + word_length(words[slot])) < end; slot = next) {
        __builtin_prefetch(&words[slot + 128]);
        visit(&walk, span, fetches, has_data, slot, start_time + 2 * slot, word_index(words[slot]));
    }
    visit(&walk, span, fetches, has_data, slot, start_time + 2 * slot,
          word_index(span_word(span, slot)));
    if (has_data)
        data_model_run_list(span, walk.list_end, walk.sums);
}

/* Each of these is a function of its own, which gives its loop all the registers. */
__attribute__((noinline, nonnull)) static void walk_code(const struct span *span,
                                                         const struct fetch_model *fetches)
{
    walk_span(span, fetches, false);
}

__attribute__((noinline)) static void walk_data(const struct span *span)
{
    walk_span(span, NULL, true);
}

__attribute__((noinline)) static void walk_code_and_data(const struct span *span)
{
    walk_span(span, &i1, true);
}

void models_run(const struct span *span, struct tally *tally)
{
    if (!parts)
        return;
    tally_open(tally);
    if (parts & PARTS_OF_DATA)
        (parts & PART_I1 ? walk_code_and_data : walk_data)(span);
    else if (parts & PART_I1)
        walk_code(span, &i1);
    if (parts & PART_LL)
        last_level_run_all();
    if (parts & PART_ITLB)
        walk_code(span, &itlb);
    if (parts & PARTS_OF_BRANCHES)
        branch_model_run(span, tally->counts);
    tally_close();
    fetch_time += 2 * span->end;
}

bool models_need_only_lines(void)
{
    return parts == PART_I1;
}

uint32_t line_log_entry(uint32_t owner, guest_addr byte, guest_addr address)
{
    uint32_t number = numbered_cache_number(&i1.cache, cache_key_of(owner, byte));

    if (number >= MOST_LOGGED_LINES)
        die("the run made more code than probes can follow: over %u lines", MOST_LOGGED_LINES);
    return number << LINE_NUMBER_SHIFT | (address & LINE_ADDRESS_MASK);
}

uint64_t models_run_lines(const uint32_t *entries, size_t count)
{
    fetch_time += count;
    return fetch_model_run_lines(&i1, entries, count, fetch_time - count + 1);
}
