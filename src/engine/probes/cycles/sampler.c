#include "engine/probes/cycles/sampler.h"

#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "engine/memory/shared.h"
#include "engine/probes/cycles/pipeline.h"

/* In instructions. */
enum {
    WHOLE_START = 6000000,
    AGE_PER_PERIOD = 32,
    LONGEST_PERIOD = 14000000,
    WINDOW = 160000,
    WARM_UP = 96000, /* of that */

    /* A small loop says nothing about what follows it, so its gap ends when the thread is found
     * elsewhere. Any other gap ends when it is found at one place so many times in a row, or half
     * as many if the window missed that place. */
    LOOKS_AT_ONE_PLACE = 4,
    SMALL_LOOP_TARGETS = 128,
    LOOKS_PER_PERIOD = 16,
    WARY_WINDOWS = 4,

    /* What follows a rest is a short benchmark, so its windows are as close as a young run's. */
    AGE_AFTER_REST = 2000000 * AGE_PER_PERIOD,

    ENOUGH_TO_HOLD = 20000, /* a smaller sample is blended with the last */

    /* A part of interest is seen whole at first, as far as an allowance for the run goes. */
    YOUNG_CONTEXT = 2000000,
    FIRST_ALLOWANCE = 20000000,
    AGE_PER_ALLOWANCE = 32,
    YOUNG_STEP = 200000,
};

enum {
    CONTEXTS = 16,
    FRACTION_BITS = 16,
    WEIGHT_ONE = 16,
    USUAL_BYTES_PER_CYCLE = 12,
    USUAL_BYTES = 65536, /* how much that guess weighs against what is measured */
    STRING_WINDOWS = 8,
    SAMPLING_STREAM = 103,
};

enum phase {
    PHASE_GAP,
    PHASE_WARMING,
    PHASE_MEASURING,
};

struct context {
    uint64_t key, age;
    struct spent held, fresh;
    uint64_t string_time,
        string_bytes; /* of the last several windows, since one may have hardly any */
    uint64_t rates[USER_PART_COUNT]; /* for an instruction; for strings, for a byte */
};

struct sampler {
    enum phase phase;
    int64_t left;
    uint64_t weight;
    uint64_t passed;            /* instructions since the last window ended */
    uint64_t meeting_ticks;     /* when a gap ends, in place of `left`; or 0 */
    struct footprint footprint; /* of the last window */
    struct footprint earlier_footprint;
    guest_addr place; /* where the thread was last found since then */
    unsigned looks_at_place;
    bool is_whole, is_in_small_loop;
    unsigned wary_windows; /* counts down from the last small loop */
    bool is_forced;        /* to measure, since the context is young */
    struct context contexts[CONTEXTS], *context;
    unsigned context_count;
    struct spent piece; /* since it was last settled */
    uint64_t rests_known;
    uint64_t carried[USER_PART_COUNT];
};

static RUN_SHARED struct random choices;
static RUN_SHARED uint64_t meeting_seed;
static RUN_SHARED uint64_t age, forced_count, profiled_total;
static RUN_SHARED struct context latest; /* of any thread, for one that has nothing of its own */
static RUN_SHARED uint64_t *profile_before;
static RUN_SHARED bool is_resting;
static RUN_SHARED uint64_t rests_ended;

void sampler_init(uint64_t seed)
{
    choices = random_from_seed(seed, SAMPLING_STREAM);
    meeting_seed = random_next(&choices);
    latest.rates[CYCLES_ISSUE] = CYCLE << FRACTION_BITS;
    latest.rates[CYCLES_STRINGS] = (CYCLE << FRACTION_BITS) / USUAL_BYTES_PER_CYCLE;
    if (probe_settings->profile)
        profile_before = probe_alloc_table((PLANE_SLOTS + 1) * sizeof *profile_before);
    is_resting = probe_settings->forecasts_marks;
    pipeline_init();
}

void sampler_rest(bool rests)
{
    if (is_resting && !rests) {
        rests_ended++;
        age = AGE_AFTER_REST;
        forced_count = 0;
    }
    is_resting = rests;
}

/* From one window to the next; 0 while all is seen. */
static uint64_t present_period(void)
{
    uint64_t period = MIN(age / AGE_PER_PERIOD, LONGEST_PERIOD);

    return age < WHOLE_START || probe_settings->is_unsampled ? 0 : period;
}

/* What lies between two small loops is often short and slow, so its rate must not be held long. */
static int64_t look_step(const struct sampler *sampler)
{
    uint64_t step = MAX(present_period() / LOOKS_PER_PERIOD, WINDOW / 2);

    if (sampler->is_in_small_loop && probe_settings->times_short_loops)
        return WINDOW / 4;
    if (sampler->wary_windows && !sampler->is_in_small_loop)
        step = MIN(step, MAX(sampler->passed / 2, WINDOW / 4));
    return (int64_t)step;
}

static uint64_t warming_length(const struct sampler *sampler)
{
    return sampler->is_whole ? 0 : WARM_UP;
}

static void begin_measuring(struct sampler *sampler)
{
    sampler->phase = PHASE_MEASURING;
    sampler->left = (int64_t)(WINDOW - warming_length(sampler));
    sampler->weight = (sampler->passed + sampler->left) * WEIGHT_ONE / sampler->left;
}

static void begin_window(struct sampler *sampler)
{
    sampler->phase = PHASE_WARMING;
    sampler->left = (int64_t)warming_length(sampler);
    sampler->meeting_ticks = sampler->place = 0;
    sampler->earlier_footprint = sampler->footprint;
    sampler->footprint = (struct footprint){0};
    if (!sampler->left)
        begin_measuring(sampler);
}

/* The gap is `1 / part` of a usual one. */
static void begin_gap(struct sampler *sampler, unsigned part)
{
    uint64_t period = present_period();

    sampler->is_whole = period <= WINDOW;
    sampler->phase = PHASE_GAP;
    sampler->passed = 0;
    if (sampler->is_whole)
        begin_window(sampler);
    else
        sampler->left =
            (int64_t)((period - WINDOW) / 2 + random_below(&choices, period - WINDOW)) / part + 1;
}

/* Threads that share memory have their windows at the same virtual times, or none would see a line
 * bounce. Time is cut into slots, with one such meeting in each. */
static uint64_t next_meeting(uint64_t ticks)
{
    uint64_t length = 1ULL << (63 - __builtin_clzl(present_period() * 3 / 2));

    for (uint64_t slot = ticks / length;; slot++) {
        struct random place = random_from_seed(meeting_seed + slot, SAMPLING_STREAM);
        uint64_t meeting = slot * length + random_below(&place, length);

        if (meeting > ticks)
            return meeting;
    }
}

/* A new thread is measured soon, but not always at its very start. */
static struct sampler *sampler_of(struct probe_thread *thread)
{
    struct sampler *sampler = thread->sampler;

    if (LIKELY(sampler))
        return sampler;
    sampler = thread->sampler = shared_alloc(sizeof *sampler);
    sampler->context = sampler->contexts;
    sampler->context_count = 1;
    memcpy(sampler->context->rates, latest.rates, sizeof latest.rates);
    begin_gap(sampler, 8);
    return sampler;
}

void sampler_end_thread(struct probe_thread *thread)
{
    shared_free(thread->sampler);
}

static bool is_measuring(const struct sampler *sampler)
{
    return !is_resting && (sampler->is_forced || sampler->phase == PHASE_MEASURING);
}

bool sampler_wants_log(struct probe_thread *thread)
{
    const struct sampler *sampler = sampler_of(thread);

    return !is_resting && (sampler->is_forced || sampler->phase != PHASE_GAP);
}

uint64_t sampler_instructions_in(struct probe_thread *thread, uint64_t cycles)
{
    const struct context *context = sampler_of(thread)->context;
    uint64_t rate = 0;

    for (enum cycle_part part = 0; part < CYCLES_STRINGS; part++)
        rate += context->rates[part];
    if (context->held.instructions)
        rate += (context->held.time[CYCLES_STRINGS] << FRACTION_BITS) / context->held.instructions;
    return (cycles * CYCLE << FRACTION_BITS) / MAX(rate, ISSUE_SLOT << FRACTION_BITS);
}

uint64_t sampler_plan_piece(struct probe_thread *thread)
{
    struct sampler *sampler = sampler_of(thread);
    uint64_t now = probes_running.ticks;

    if (is_resting)
        return INT64_MAX;
    if (sampler->rests_known != rests_ended) {
        sampler->rests_known = rests_ended;
        sampler->passed = 0;
        sampler->is_whole = present_period() <= WINDOW;
        begin_window(sampler);
    }
    if (sampler->is_forced)
        return YOUNG_STEP;
    /* One that was not running at its meeting waits for the next, unless it has waited too long. */
    if (sampler->meeting_ticks && now >= sampler->meeting_ticks) {
        if (now - sampler->meeting_ticks < WINDOW || sampler->left <= 0)
            begin_window(sampler);
        sampler->meeting_ticks = 0;
    }
    if (sampler->phase == PHASE_GAP && probes_running.shares_memory &&
        sampler->context->held.instructions)
        sampler->meeting_ticks = sampler->meeting_ticks ?: next_meeting(now);
    else
        sampler->meeting_ticks = 0;
    if (!sampler->meeting_ticks)
        return MIN(MAX(sampler->left, 1),
                   sampler->phase == PHASE_GAP ? look_step(sampler) : INT64_MAX);
    return 1 + (probes_drive_clock ? sampler_instructions_in(thread, sampler->meeting_ticks - now)
                                   : sampler->meeting_ticks - now);
}

void sampler_look_at(struct probe_thread *thread, guest_addr address)
{
    struct sampler *sampler = sampler_of(thread);
    size_t bit = footprint_bit(address);
    bool was_seen = sampler->footprint.bits[bit / 64] >> bit % 64 & 1;

    if (is_resting || sampler->phase != PHASE_GAP || sampler->meeting_ticks ||
        sampler->passed < (uint64_t)look_step(sampler))
        return;
    sampler->looks_at_place = address == sampler->place ? sampler->looks_at_place + 1 : 1;
    sampler->place = address;
    if (sampler->is_in_small_loop ? !was_seen
                                  : sampler->looks_at_place >= LOOKS_AT_ONE_PLACE / (2U - was_seen))
        begin_window(sampler);
}

static uint64_t copied_bytes(const struct span *span)
{
    uint64_t bytes = 0;
    uint32_t word = 0;

    for (size_t slot = span->begin; slot < span->end; slot += word_length(word)) {
        const struct stretch *stretch = word_stretch(word = span_word(span, slot));

        for (unsigned i = 0; UNLIKELY(stretch->has_copy) && i < stretch->op_count; i++)
            if (stretch->ops[i].timing.flags & TIMING_COPIES)
                bytes += labs((int64_t)(span_value(span, PLANE_END_ADDRESS, slot + i) -
                                        span_value(span, PLANE_FIRST_ADDRESS, slot + i)));
    }
    return bytes;
}

void sampler_observe(struct probe_thread *thread, const struct span *span, struct tally *tally)
{
    struct sampler *sampler = sampler_of(thread);
    uint64_t weight = !tally || !is_measuring(sampler) ? 0
                      : sampler->is_forced             ? WEIGHT_ONE
                                                       : sampler->weight;

    sampler_pass(thread, span->end - span->begin, copied_bytes(span));
    if (sampler_wants_log(thread))
        pipeline_run(span, &sampler->footprint, weight, profile_before);
    if (weight) {
        tally->cycles_before = profile_before;
        profiled_total += profile_before[span->end];
    }
}

void sampler_pass(struct probe_thread *thread, uint64_t instructions, uint64_t bytes)
{
    sampler_of(thread)->piece.instructions += instructions;
    sampler_of(thread)->piece.copied_bytes += bytes;
}

uint64_t sampler_profiled_total(void)
{
    return profiled_total;
}

/* Adds `numerator / denominator` of `part`. */
static void add_spent(struct spent *sum, const struct spent *part, uint64_t numerator,
                      uint64_t denominator)
{
    sum->instructions += part->instructions * numerator / denominator;
    sum->copied_bytes += part->copied_bytes * numerator / denominator;
    for (enum cycle_part each = 0; each < USER_PART_COUNT; each++)
        sum->time[each] += part->time[each] * numerator / denominator;
}

static void hold(struct context *context)
{
    struct spent *fresh = &context->fresh;

    if (!fresh->instructions)
        return;
    context->string_time += fresh->time[CYCLES_STRINGS];
    context->string_bytes += fresh->copied_bytes;
    context->rates[CYCLES_STRINGS] =
        ((context->string_time + USUAL_BYTES * CYCLE / USUAL_BYTES_PER_CYCLE) << FRACTION_BITS) /
        (context->string_bytes + USUAL_BYTES);
    context->string_time -= context->string_time / STRING_WINDOWS;
    context->string_bytes -= context->string_bytes / STRING_WINDOWS;
    if (fresh->instructions < ENOUGH_TO_HOLD && context->held.instructions)
        add_spent(fresh, &context->held, MIN(ENOUGH_TO_HOLD, context->held.instructions),
                  context->held.instructions);
    for (enum cycle_part part = 0; part < CYCLES_STRINGS; part++)
        context->rates[part] = (fresh->time[part] << FRACTION_BITS) / fresh->instructions;
    context->held = *fresh;
    *fresh = (struct spent){0};
}

static unsigned count_targets(const struct footprint *footprint)
{
    unsigned count = 0;

    for (size_t i = 0; i < COUNT_OF(footprint->bits); i++)
        count += __builtin_popcountl(footprint->bits[i]);
    return count;
}

static bool has_allowance(void)
{
    return forced_count < FIRST_ALLOWANCE + age / AGE_PER_ALLOWANCE;
}

/* A window that meets the start of a short benchmark has the rate of what came before, yet knows
 * the benchmark's code, so no look would end its gap. That gap may hold all that is timed. */
static bool needs_another_window(const struct sampler *sampler)
{
    uint64_t new_targets = 0;

    for (size_t i = 0; i < COUNT_OF(sampler->footprint.bits); i++)
        new_targets |= sampler->footprint.bits[i] & ~sampler->earlier_footprint.bits[i];
    return probe_settings->times_short_loops && sampler->wary_windows && new_targets &&
           has_allowance();
}

static void begin_another_window(struct sampler *sampler)
{
    forced_count += WINDOW;
    sampler->is_whole = true;
    sampler->passed = 0;
    begin_window(sampler);
}

static void advance(struct sampler *sampler)
{
    if (sampler->phase == PHASE_MEASURING) {
        for (unsigned i = 0; i < MIN(sampler->context_count, CONTEXTS); i++)
            hold(&sampler->contexts[i]);
        latest = *sampler->context;
        sampler->is_in_small_loop = count_targets(&sampler->footprint) <= SMALL_LOOP_TARGETS;
        sampler->wary_windows =
            sampler->is_in_small_loop ? WARY_WINDOWS : MAX(sampler->wary_windows, 1U) - 1;
        if (needs_another_window(sampler))
            begin_another_window(sampler);
        else
            begin_gap(sampler, 1);
    } else if (sampler->phase == PHASE_GAP) {
        begin_window(sampler);
    } else {
        begin_measuring(sampler);
    }
}

static void enter_context(struct sampler *sampler, uint64_t key)
{
    struct context *context = sampler->contexts,
                   *end = context + MIN(sampler->context_count, CONTEXTS);

    while (context < end && context->key != key)
        context++;
    if (context == end) {
        struct context new = {.key = key};

        memcpy(new.rates, sampler->context->rates, sizeof new.rates);
        context = &sampler->contexts[1 + (sampler->context_count++ - 1) % (CONTEXTS - 1)];
        *context = new;
    }
    sampler->context = context;
}

uint64_t sampler_settle(struct probe_thread *thread, uint64_t key, uint64_t counts[COUNTER_COUNT])
{
    struct sampler *sampler = sampler_of(thread);
    struct context *context = sampler->context;
    struct spent *piece = &sampler->piece;
    uint64_t cycles = 0;

    if (is_resting) {
        *piece = (struct spent){0};
        return 0;
    }
    if (sampler_wants_log(thread))
        pipeline_take(piece);
    if (is_measuring(sampler))
        add_spent(&context->fresh, piece, 1, 1);
    for (enum cycle_part part = 0; part < USER_PART_COUNT; part++) {
        uint64_t units = part == CYCLES_STRINGS ? piece->copied_bytes : piece->instructions;

        sampler->carried[part] += is_measuring(sampler) ? piece->time[part] << FRACTION_BITS
                                                        : units * context->rates[part];
        cycles += counts[COUNTER_FIRST_PART + part] =
            sampler->carried[part] / (CYCLE << FRACTION_BITS);
        sampler->carried[part] %= CYCLE << FRACTION_BITS;
    }
    age += piece->instructions;
    context->age += piece->instructions;
    if (sampler->is_forced) {
        forced_count += piece->instructions;
        hold(context);
    } else {
        sampler->passed += piece->instructions;
        sampler->left -= (int64_t)piece->instructions;
        if (sampler->left <= 0 && !sampler->meeting_ticks)
            advance(sampler);
    }
    if (key != context->key)
        enter_context(sampler, key);
    sampler->is_forced = key && sampler->context->age < YOUNG_CONTEXT && has_allowance();
    *piece = (struct spent){0};
    return cycles;
}
