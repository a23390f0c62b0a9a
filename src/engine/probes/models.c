/* Events reach the models in program order: an instruction's fetch, then its accesses. A fetch from
 * the line that was fetched last changes nothing, so a stretch needs two fetches at most.
 *
 * As in cachegrind, an access that straddles lines is one miss at most in each level, and the write
 * of a read-modify-write always hits. */
#include "engine/probes/models.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/cache.h"
#include "engine/probes/predictor.h"

#define INSTRUCTION_TLB ((struct cache_geometry){128 * PAGE_BYTES, 8, PAGE_BYTES})
#define DATA_TLB ((struct cache_geometry){64 * PAGE_BYTES, 4, PAGE_BYTES})
#define USUAL_D1 ((struct cache){.tags = d1.tags, .set_mask = 63, .ways = 8, .line_shift = 6})
#define NO_ADDRESS (1ULL << 63)
#define MOST_LINES (1U << 27) /* two for each stretch */

enum part {
    PART_I1 = 1 << 0,
    PART_D1 = 1 << 1,
    PART_LL = 1 << 2,
    PART_ITLB = 1 << 3,
    PART_DTLB = 1 << 4,
    PART_PREDICTOR = 1 << 5,
    PART_SUMS = 1 << 6, /* branches, loads, stores and iterations */
    PART_CACHES = PART_I1 | PART_D1 | PART_LL,
};

static RUN_SHARED unsigned parts;
static RUN_SHARED struct numbered_cache i1;
static RUN_SHARED struct cache d1, ll, itlb, dtlb;
static RUN_SHARED struct predictor *predictor;
static RUN_SHARED struct shared_map line_numbers;
static RUN_SHARED uint64_t earlier_slots;

/* For each set of D1, the address of the line used last, if that is `recent_owner`'s. Most accesses
 * are to those lines, and change nothing. */
static RUN_SHARED guest_addr *recent_lines;
static RUN_SHARED uint32_t recent_owner;

static struct tally *open_tally;
static VECTOR(struct charge) charges;

static struct cache create_cache(struct cache_geometry geometry)
{
    return cache_create(geometry,
                        shared_alloc(geometry.bytes / geometry.line_bytes * sizeof(uint64_t)));
}

static struct numbered_cache create_numbered_cache(struct cache_geometry geometry)
{
    struct cache shape = cache_create(geometry, NULL);
    size_t ways = 1 + geometry.bytes / geometry.line_bytes;

    return (struct numbered_cache){
        .way_of = shared_alloc(MOST_LINES * sizeof(uint32_t)),
        .line_in = shared_alloc(ways * sizeof(uint32_t)),
        .stamps = shared_alloc(ways * sizeof(uint64_t)),
        .set_mask = shape.set_mask,
        .ways = shape.ways,
        .line_shift = shape.line_shift,
    };
}

unsigned models_init(void)
{
    static const struct {
        uint32_t counters;
        unsigned part, watch;
    } needs[] = {
        {COUNTER_BIT(I1_MISSES), PART_I1, 0},
        {COUNTER_BIT(D1_LOAD_MISSES) | COUNTER_BIT(D1_STORE_MISSES), PART_D1, WATCH_DATA},
        {COUNTER_BIT(LL_MISSES), PART_LL, 0},
        {COUNTER_BIT(ITLB_MISSES), PART_ITLB, 0},
        {COUNTER_BIT(DTLB_LOAD_MISSES) | COUNTER_BIT(DTLB_STORE_MISSES), PART_DTLB, WATCH_DATA},
        {COUNTER_BIT(BRANCH_MISSES), PART_PREDICTOR, 0},
        {COUNTER_BIT(BRANCHES), PART_SUMS, 0},
        {COUNTER_BIT(LOADS) | COUNTER_BIT(STORES), PART_SUMS, WATCH_DATA},
        {COUNTER_BIT(REP_ITERATIONS), PART_SUMS, WATCH_REPEATS},
    };
    unsigned watch = 0;

    for (size_t i = 0; i < COUNT_OF(needs); i++)
        if (tally_needed_counters() & needs[i].counters) {
            parts |= needs[i].part;
            watch |= WATCH_STRETCHES | needs[i].watch;
        }
    if (!watch)
        return 0;
    i1 = create_numbered_cache(probe_settings->caches[CACHE_I1]);
    d1 = create_cache(probe_settings->caches[CACHE_D1]);
    recent_lines = shared_alloc((d1.set_mask + 1) * sizeof *recent_lines);
    ll = create_cache(probe_settings->caches[CACHE_LL]);
    itlb = create_cache(INSTRUCTION_TLB);
    dtlb = create_cache(DATA_TLB);
    predictor = shared_alloc(sizeof *predictor);
    return watch & WATCH_DATA ? watch | WATCH_REPEATS : watch;
}

bool models_watch_fetches(void)
{
    return parts & (PART_I1 | PART_ITLB);
}

uint32_t models_line_number(uint32_t owner, guest_addr address)
{
    uintptr_t number = (uintptr_t)shared_map_find(&line_numbers, owner, address >> i1.line_shift);

    if (!number) {
        number = line_numbers.count + 1;
        shared_map_set(&line_numbers, owner, address >> i1.line_shift, (void *)number);
    }
    return number;
}

static void keep_charge(size_t slot, enum counter counter, uint64_t count)
{
    for (size_t i = charges.count; i-- > 0 && charges.items[i].slot == slot;)
        if (charges.items[i].counter == counter) {
            charges.items[i].count += count;
            return;
        }
    VECTOR_PUSH(&charges, (struct charge){slot, counter, count});
}

static inline void charge(size_t slot, enum counter counter, uint64_t count)
{
    open_tally->counts[counter] += count;
    if (probe_settings->profile && count)
        keep_charge(slot, counter, count);
}

/* Each stretch has two moments, one for each of its lines. */
static uint64_t time_of(size_t slot)
{
    return 1 + 2 * (earlier_slots + slot);
}

/* `slot` is the stretch's. */
static void fetch(uint32_t word, size_t slot, unsigned step_index)
{
    const struct stretch *stretch = word_stretch(word);
    const struct step *step = &stretch->steps[step_index];
    struct line_pair lines = stretch_lines[word_index(word)];
    guest_addr first = stretch->address + step->offset, last = first + step->length - 1;
    bool missed = false;

    if ((parts & PART_ITLB) && cache_misses(&itlb, stretch->owner, first, step->length))
        charge(slot + step_index, COUNTER_ITLB_MISSES, 1);
    if ((first ^ stretch->address) >> i1.line_shift == 0)
        missed |= numbered_cache_misses(&i1, lines.first, first, time_of(slot));
    if ((last ^ stretch->address) >> i1.line_shift != 0)
        missed |= numbered_cache_misses(&i1, lines.last, last, time_of(slot) + 1);
    if (!missed)
        return;
    charge(slot + step_index, COUNTER_I1_MISSES, 1);
    if ((parts & PART_LL) && cache_misses(&ll, stretch->owner, first, step->length))
        charge(slot + step_index, COUNTER_LL_FETCH_MISSES, 1);
}

__attribute__((noinline)) static void miss_data(size_t slot, const struct data_access *access,
                                                guest_addr address)
{
    charge(slot, access->loads ? COUNTER_D1_LOAD_MISSES : COUNTER_D1_STORE_MISSES, 1);
    if ((parts & PART_LL) && cache_misses(&ll, origin_space_owner, address, access->bytes))
        charge(slot, access->loads ? COUNTER_LL_LOAD_MISSES : COUNTER_LL_STORE_MISSES, 1);
}

/* `slot` is the stretch's. */
__attribute__((noinline)) static void refer(size_t slot, const struct data_access *access,
                                            guest_addr address)
{
    uint64_t last = (address + access->bytes - 1) >> d1.line_shift;
    bool missed = false;

    if ((parts & PART_DTLB) && cache_misses(&dtlb, origin_space_owner, address, access->bytes))
        charge(slot + access->step,
               access->loads ? COUNTER_DTLB_LOAD_MISSES : COUNTER_DTLB_STORE_MISSES, 1);
    for (uint64_t line = address >> d1.line_shift; line <= last; line++) {
        missed |= (parts & PART_D1) && cache_line_misses(&d1, origin_space_owner, line);
        recent_lines[line & d1.set_mask] = line << d1.line_shift;
    }
    if (missed)
        miss_data(slot + access->step, access, address);
}

/* How many rounds after this one stay within the same lines. They would hit and change nothing,
 * unless the references evict each other. */
static uint64_t rounds_that_hit(const struct references *references)
{
    int64_t line_bytes = 1LL << d1.line_shift, room = line_bytes;

    if (references->rounds == 1 || references->count > d1.ways)
        return 0;
    for (unsigned i = 0; i < references->count; i++) {
        int64_t before = (int64_t)references->items[i].address & (line_bytes - 1);
        int64_t after = line_bytes - before - references->items[i].access->bytes;

        if (after < 0)
            return 0;
        room = MIN(room, references->stride > 0 ? after : before);
    }
    return room / labs(references->stride);
}

static void refer_all(size_t slot, struct references *references)
{
    for (uint64_t round = 0, advance; round < references->rounds; round += advance) {
        advance = 1 + rounds_that_hit(references);
        for (unsigned i = 0; i < references->count; i++) {
            struct reference *reference = &references->items[i];

            refer(slot, reference->access, reference->address);
            reference->address += advance * references->stride;
        }
    }
}

static void count_references(size_t slot, const struct step *step,
                             const struct references *references)
{
    for (unsigned i = 0; step->form != FORM_PLAIN && i < references->count; i++) {
        charge(slot, COUNTER_LOADS, references->items[i].access->loads * references->rounds);
        charge(slot, COUNTER_STORES, references->items[i].access->stores * references->rounds);
    }
    if (step->form == FORM_REPEATED)
        charge(slot, COUNTER_REP_ITERATIONS, references->rounds);
}

static void run_irregular(const struct span *span, size_t slot, uint32_t word)
{
    const struct stretch *stretch = word_stretch(word);
    struct references references;

    for (unsigned i = 0; i < stretch->step_count; i++) {
        if (models_watch_fetches() && (i == 0 || i == stretch->crossing_step))
            fetch(word, slot, i);
        span_references(span, slot, stretch, i, &references);
        count_references(slot + i, &stretch->steps[i], &references);
        if (parts & (PART_D1 | PART_DTLB))
            refer_all(slot, &references);
    }
}

/* For a stretch whose fetches may miss, so that their order among its accesses matters. */
static void run_in_order(const struct span *span, size_t slot, uint32_t word)
{
    const struct stretch *stretch = word_stretch(word);
    const struct data_access *access = stretch->accesses, *end = access + stretch->access_count;

    fetch(word, slot, 0);
    for (; access < end && access->step < stretch->crossing_step; access++)
        refer(slot, access, span_access_address(span, slot, access));
    if (stretch->crossing_step)
        fetch(word, slot, stretch->crossing_step);
    for (; access < end; access++)
        refer(slot, access, span_access_address(span, slot, access));
}

/* Fetches the stretch if that is sure to hit, and says whether it did. */
ALWAYS_INLINE bool fetch_hits(unsigned used, const struct numbered_cache *cache,
                              struct line_pair lines, const struct stretch *stretch, uint64_t time)
{
    uint32_t first_way = cache->way_of[lines.first], last_way = cache->way_of[lines.last];

    if (UNLIKELY(!first_way || !last_way) ||
        ((used & PART_ITLB) &&
         !cache_used_last(&itlb, stretch->owner, stretch->address, stretch->bytes)))
        return false;
    cache->stamps[first_way] = time;
    cache->stamps[last_way] = time + 1;
    return true;
}

/* Most accesses that are not to a recent line still hit within one. */
ALWAYS_INLINE void refer_to_older(unsigned used, struct cache shape, guest_addr *recent,
                                  size_t slot, const struct data_access *access, guest_addr address)
{
    uint64_t line = address >> shape.line_shift;

    if ((used & PART_DTLB) || line != (address + access->bytes - 1) >> shape.line_shift) {
        refer(slot, access, address);
        return;
    }
    recent[line & shape.set_mask] = line << shape.line_shift;
    if (cache_line_misses(&shape, origin_space_owner, line))
        miss_data(slot + access->step, access, address);
}

/* `shape` is D1. */
ALWAYS_INLINE void refer_plainly(unsigned used, struct cache shape, guest_addr *recent,
                                 const struct span *span, size_t slot,
                                 const struct stretch *stretch)
{
    const struct data_access *access = stretch->accesses;
    const uint64_t *logged = span->planes + slot;

    span_prefetch(span, PLANE_FIRST_ADDRESS, slot);
    for (unsigned left = stretch->access_count; left; left--, access++) {
        guest_addr address = logged[access->in_log];

        if (UNLIKELY(
                address - recent[address >> shape.line_shift & shape.set_mask] >= access->room ||
                ((used & PART_DTLB) && !cache_used_last(&dtlb, origin_space_owner, address, 1))))
            refer_to_older(used, shape, recent, slot, access,
                           address + span->segment_bases[access->segment]);
    }
}

static void predict(const struct span *span, size_t slot, const struct stretch *stretch)
{
    unsigned last = stretch->step_count - 1;
    guest_addr address = stretch->address + stretch->steps[last].offset;
    guest_addr next = span_address(span, slot + stretch->step_count);

    for (unsigned i = 0, left = stretch->branches - (stretch->branch != BRANCH_NONE); left; i++)
        if (stretch->steps[i].branch) {
            left--;
            charge(slot + i, COUNTER_BRANCH_MISSES,
                   predictor_misses_direction(predictor,
                                              stretch->address + stretch->steps[i].offset, false));
        }
    if (stretch->branch == BRANCH_CONDITIONAL)
        charge(slot + last, COUNTER_BRANCH_MISSES,
               predictor_misses_direction(predictor, address,
                                          next != stretch->address + stretch->bytes));
    else if (stretch->branch == BRANCH_INDIRECT_CALL || stretch->branch == BRANCH_INDIRECT_JUMP)
        charge(slot + last, COUNTER_BRANCH_MISSES,
               predictor_misses_target(predictor, address, next));
}

/* `used` is `parts`, or a constant that does no more, so that the compiler drops the rest. */
ALWAYS_INLINE void run_parts(unsigned used, struct cache data_shape, const struct span *given)
{
    /* Copies, which no store can change, stay in registers. */
    const struct span span = *given;
    const struct numbered_cache code_cache = i1;
    guest_addr *const recent = recent_lines;
    const struct stretch *const all_stretches = stretches;
    const struct line_pair *const all_lines = stretch_lines;
    const uint64_t start_time = time_of(0);
    uint64_t loads = 0, stores = 0, branches = 0;
    uint32_t word = 0;

    for (size_t slot = span.begin; slot < span.end; slot += word_length(word)) {
        word = span_word(&span, slot);

        const struct stretch *stretch = &all_stretches[word_index(word)];

        if ((used & (PART_D1 | PART_DTLB | PART_SUMS)) && UNLIKELY(stretch->is_irregular))
            run_irregular(given, slot, word);
        else if ((used & (PART_I1 | PART_ITLB)) &&
                 !fetch_hits(used, &code_cache, all_lines[word_index(word)], stretch,
                             start_time + 2 * slot))
            run_in_order(given, slot, word);
        else if (used & (PART_D1 | PART_DTLB))
            refer_plainly(used, data_shape, recent, &span, slot, stretch);
        if (used & PART_PREDICTOR)
            predict(given, slot, stretch);
        if (used & PART_SUMS) {
            loads += stretch->loads;
            stores += stretch->stores;
            branches += stretch->branches;
        }
    }
    open_tally->counts[COUNTER_LOADS] += loads;
    open_tally->counts[COUNTER_STORES] += stores;
    open_tally->counts[COUNTER_BRANCHES] += branches;
}

/* Each of these is a function of its own, which gives its loop all the registers. */
__attribute__((noinline)) static void run_instruction_cache(const struct span *span)
{
    run_parts(PART_I1, d1, span);
}

__attribute__((noinline)) static void run_usual_caches(const struct span *span)
{
    run_parts(PART_CACHES, USUAL_D1, span);
}

__attribute__((noinline)) static void run_usual_caches_and_sums(const struct span *span)
{
    run_parts(PART_CACHES | PART_SUMS, USUAL_D1, span);
}

static void forget_other_owner(void)
{
    for (size_t set = 0; recent_owner != origin_space_owner && set <= d1.set_mask; set++)
        recent_lines[set] = NO_ADDRESS;
    recent_owner = origin_space_owner;
}

void models_run(const struct span *span, struct tally *tally)
{
    bool is_usual = memcmp(&d1, &USUAL_D1, sizeof d1) == 0;

    if (!parts)
        return;
    forget_other_owner();
    open_tally = tally;
    charges.count = 0;
    if (parts == PART_I1)
        run_instruction_cache(span);
    else if (parts == PART_CACHES && is_usual)
        run_usual_caches(span);
    else if (parts == (PART_CACHES | PART_SUMS) && is_usual)
        run_usual_caches_and_sums(span);
    else
        run_parts(parts, d1, span);
    earlier_slots += span->end;
    tally->charges = charges.items;
    tally->charge_count = charges.count;
}
