#include "compare/judge.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/index_map.h"
#include "base/macros.h"
#include "compare/arbiter.h"

#define FALSE_ALARMS 0.05
#define EXACT_TOLERANCE 0.01
#define NATIVE_TOLERANCE 0.02
#define MOST_SEEDS_FOR_TIME 24

/* A longer file name or one more symbol moves a count by about this much, whatever the seed. */
#define NEGLIGIBLE_SHARE 0.0001
#define NEGLIGIBLE_INSTRUCTIONS 100

/* So that a change of exactly the limit is not above it by a rounding. */
#define ROUNDING 1e-12

void comparison_fail(struct comparison *comparison, const char *format, ...)
{
    char text[1 << 15];
    va_list arguments;

    if (comparison->failure)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    comparison->failure = xstrdup(text);
    comparison->state = COMPARISON_FAILED;
    comparison_clear_changes(comparison);
}

void comparison_blame_side(struct comparison *comparison, enum side side)
{
    if (!comparison->name || side != SIDE_A)
        return;
    comparison->earlier_failure = comparison->failure;
    comparison->failure = NULL;
    comparison->state = COMPARISON_ADDED;
    measurement_free(&comparison->sides[SIDE_A]);
}

/* Without privileges, a hardware event gains ":u". */
static int find_counted_event(const struct result *result, const char *name)
{
    char *in_user_mode = xasprintf("%s:u", name);
    int event = result_find_event(result, name);

    event = event < 0 ? result_find_event(result, in_user_mode) : event;
    free(in_user_mode);
    for (size_t i = 0; event >= 0 && i < result->runs.count; i++)
        if (result->runs.items[i].values[event].state == VALUE_COUNTED)
            return event;
    return -1;
}

struct seeded_values {
    struct index_map places;
    VECTOR(uint64_t) seeds;
    VECTOR(double) values;
};

/* One value for each seed: the median of its runs, which follow one another. */
static struct seeded_values values_by_seed(const struct result *result, int event)
{
    const struct result_run *runs = result->runs.items;
    double *group = xcalloc(result->runs.count, sizeof *group);
    struct seeded_values found = {0};
    size_t size = 0;

    for (size_t i = 0; event >= 0 && i < result->runs.count; i++) {
        if (runs[i].values[event].state == VALUE_COUNTED)
            group[size++] = result_number(result, i, event);
        if (!size || (i + 1 < result->runs.count && runs[i + 1].seed == runs[i].seed))
            continue;
        if (index_map_intern(&found.places, runs[i].seed, 0) == found.seeds.count) {
            VECTOR_PUSH(&found.seeds, runs[i].seed);
            VECTOR_PUSH(&found.values, stats_median(group, size));
        }
        size = 0;
    }
    free(group);
    return found;
}

/* Sides with no seed in common stay unpaired. */
static void pair_samples(struct event_change *change, struct seeded_values *a,
                         struct seeded_values *b)
{
    double *before = xcalloc(b->seeds.count, sizeof *before);
    size_t pairs = 0;

    for (size_t i = 0; i < b->seeds.count; i++) {
        size_t place = index_map_intern(&a->places, b->seeds.items[i], 0);

        if (place >= a->seeds.count)
            continue;
        before[pairs] = a->values.items[place];
        b->values.items[pairs] = b->values.items[i];
        b->seeds.items[pairs++] = b->seeds.items[i];
    }
    change->samples[SIDE_A] =
        pairs ? (struct series){before, pairs} : (struct series){a->values.items, a->values.count};
    change->samples[SIDE_B] = (struct series){b->values.items, pairs ?: b->values.count};
    change->seeds = pairs ? b->seeds.items : NULL;
    free(pairs ? a->values.items : before);
    free(pairs ? NULL : b->seeds.items);
    free(a->seeds.items);
    index_map_free(&a->places);
    index_map_free(&b->places);
}

static void gather_samples(struct event_change *change, const struct comparison *comparison,
                           bool can_pair)
{
    const struct result *a = &comparison->sides[SIDE_A].result;
    const struct result *b = &comparison->sides[SIDE_B].result;
    int in_a = find_counted_event(a, change->event->name), in_b = change->event - b->events.items;

    if (can_pair) {
        struct seeded_values before = values_by_seed(a, in_a), after = values_by_seed(b, in_b);

        pair_samples(change, &before, &after);
    } else {
        change->samples[SIDE_A] = in_a < 0 ? (struct series){0} : result_series(a, in_a);
        change->samples[SIDE_B] = result_series(b, in_b);
    }
}

static struct change_estimate estimate(const struct event_change *change,
                                       const struct summary *summaries, bool by_mean,
                                       double confidence)
{
    const double *a = change->samples[SIDE_A].values, *b = change->samples[SIDE_B].values;
    size_t count = change->samples[SIDE_B].count;

    if (change->seeds)
        return (by_mean ? stats_mean_change : stats_trimmed_change)(a, b, count, confidence);

    struct summary widened[SIDES];

    for (int side = 0; side < SIDES; side++) {
        double *sorted = stats_sorted(change->samples[side].values, summaries[side].count);

        widened[side] = summaries[side];
        widened[side].median_interval =
            stats_median_interval(sorted, summaries[side].count, confidence);
        free(sorted);
    }

    struct interval ratio = stats_median_ratio_interval(&widened[SIDE_B], &widened[SIDE_A]);

    return (struct change_estimate){summaries[SIDE_B].median / summaries[SIDE_A].median - 1,
                                    {ratio.low - 1, ratio.high - 1}};
}

static double limit_of(const struct criteria *criteria, const char *event)
{
    const struct event_limit *own = criteria_name_limit(criteria, event);

    return own ? own->limit : criteria->limit;
}

static bool has_margin(const struct criteria *criteria, const struct result_event *event)
{
    return criteria->hears_time && event_is_modelled_time(event) &&
           !criteria_name_limit(criteria, event->name);
}

/* A suite's limits are its tolerances too. */
static double tolerance_of(const struct comparison *comparison, const struct criteria *criteria,
                           const char *event)
{
    bool is_exact = comparison->sides[SIDE_B].result.kind == RESULT_EXACT;
    double limit = limit_of(criteria, event);

    if (comparison->name && !isnan(limit))
        return limit;
    return isnan(criteria->tolerance) ? fmin(is_exact ? EXACT_TOLERANCE : NATIVE_TOLERANCE, limit)
                                      : criteria->tolerance;
}

static bool is_within(struct interval interval, double bound)
{
    return interval.low >= -bound - ROUNDING && interval.high <= bound + ROUNDING;
}

static enum verdict verdict_of(const struct event_change *change, double tolerance, double limit)
{
    struct interval interval = change->estimate.interval;
    double negligible = NEGLIGIBLE_SHARE;

    if (strncmp(change->event->name, "instructions", strlen("instructions")) == 0)
        negligible = fmax(negligible, NEGLIGIBLE_INSTRUCTIONS / change->typical[SIDE_A]);
    if (is_within(interval, fmin(negligible, fmin(tolerance, limit))))
        return VERDICT_SAME;
    if (interval.low > 0 || interval.high < 0)
        return (interval.low > 0) != change->event->higher_is_better ? VERDICT_SLOWER
                                                                     : VERDICT_FASTER;
    return is_within(interval, tolerance) ? VERDICT_SAME : VERDICT_UNCLEAR;
}

static bool any_pair_differs(const struct event_change *change)
{
    for (size_t i = 0; change->seeds && i < change->samples[SIDE_B].count; i++)
        if (change->samples[SIDE_A].values[i] != change->samples[SIDE_B].values[i])
            return true;
    return false;
}

static void hold_to_limit(struct event_change *change, bool is_strict)
{
    struct interval interval = change->estimate.interval;
    struct interval worsening = change->event->higher_is_better
                                    ? (struct interval){-interval.high, -interval.low}
                                    : interval;

    if (is_strict) {
        change->over_limit = any_pair_differs(change);
        change->is_undecided = !change->seeds;
        if (change->over_limit)
            change->verdict = (change->estimate.change >= 0) != change->event->higher_is_better
                                  ? VERDICT_SLOWER
                                  : VERDICT_FASTER;
    } else if (!isnan(change->limit)) {
        change->over_limit = worsening.low > change->limit + ROUNDING;
        change->is_undecided = !change->over_limit && !(worsening.high <= change->limit + ROUNDING);
        change->beats_limit = worsening.high < -change->limit - ROUNDING;
    }
}

static double width_of(struct change_estimate estimate)
{
    return estimate.interval.high - estimate.interval.low;
}

/* Seeds beyond the baseline's have no partners, but narrow the mean of B. Each look has paid for
 * its chance of a false alarm, so the narrower of the two intervals may be taken. */
static void use_unpaired_seeds(struct event_change *change, const struct result *b,
                               struct summary *summaries, double confidence)
{
    struct series all = result_series(b, change->event - b->events.items);
    struct summary after = stats_summarise(all.values, all.count);
    struct change_estimate unpaired = stats_unpaired_change(&summaries[SIDE_A], &after, confidence);

    if (!(width_of(unpaired) < width_of(change->estimate))) {
        free(all.values);
        return;
    }
    free(change->samples[SIDE_B].values);
    free(change->seeds);
    change->seeds = NULL;
    change->samples[SIDE_B] = all;
    change->estimate = unpaired;
    summaries[SIDE_B] = after;
}

static void add_change(struct comparison *comparison, const struct criteria *criteria, int event,
                       bool is_judged)
{
    const struct result *b = &comparison->sides[SIDE_B].result;
    struct event_change change = {.event = &b->events.items[event], .limit = NAN};
    double confidence = 1 - FALSE_ALARMS / (double)criteria->chances;
    bool by_mean = b->kind == RESULT_EXACT || criteria->by_layout;
    struct summary summaries[SIDES];

    gather_samples(&change, comparison, b->kind == RESULT_EXACT || !criteria->taken_apart);
    for (int side = 0; side < SIDES; side++)
        summaries[side] = stats_summarise(change.samples[side].values, change.samples[side].count);
    change.estimate = estimate(&change, summaries, by_mean, confidence);
    if (comparison->name && !criteria->is_strict && change.seeds && summaries[SIDE_A].count > 1 &&
        b->runs.count > summaries[SIDE_B].count)
        use_unpaired_seeds(&change, b, summaries, confidence);
    for (int side = 0; side < SIDES; side++) {
        const struct summary *summary = &summaries[side];

        change.typical[side] = by_mean ? summary->mean : summary->median;
        change.spread[side] = summary->stddev == 0 ? 0 : summary->stddev / summary->mean;
    }
    /* An exact count has no error. What other seeds would give is unknown, and a warning says so.
     */
    if (b->kind == RESULT_EXACT && change.seeds && summaries[SIDE_B].count == 1)
        change.estimate.interval =
            (struct interval){change.estimate.change, change.estimate.change};
    change.is_new = is_judged && !summaries[SIDE_A].count;
    if (is_judged && summaries[SIDE_A].count) {
        change.limit = limit_of(criteria, change.event->name);
        change.verdict = verdict_of(&change, tolerance_of(comparison, criteria, change.event->name),
                                    change.limit);
        hold_to_limit(&change, criteria->is_strict && !has_margin(criteria, change.event));
    }
    VECTOR_PUSH(&comparison->changes, change);
}

static void show_native_extras(struct comparison *comparison, const struct criteria *criteria)
{
    static const char *const names[] = {"duration_time", "task-clock", "peak-memory"};
    const struct result *b = &comparison->sides[SIDE_B].result;

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        int event = find_counted_event(b, names[i]);
        bool is_shown = event < 0;

        for (size_t row = 0; !is_shown && row < comparison->changes.count; row++)
            is_shown = comparison->changes.items[row].event == &b->events.items[event];
        if (!is_shown)
            add_change(comparison, criteria, event, false);
    }
}

static void fail_for_event(struct comparison *comparison, const struct result *result,
                           const char *name)
{
    comparison_fail(comparison, "there are no counts of '%s' for: %s%s%s", name, result->command,
                    result->caveats.count ? "\n" : "",
                    result->caveats.count ? result->caveats.items[0].text : "");
}

void judge_changes(struct comparison *comparison, const struct criteria *criteria)
{
    const struct result *a = &comparison->sides[SIDE_A].result;
    const struct result *b = &comparison->sides[SIDE_B].result;

    comparison_clear_changes(comparison);
    comparison->is_strict = criteria->is_strict;
    comparison->sample_name = criteria->by_layout       ? "layout"
                              : b->kind == RESULT_EXACT ? "seed"
                                                        : "run";
    for (size_t i = 0; !comparison->failure && i < MAX(criteria->events.count, 1); i++) {
        const char *name =
            criteria->events.count ? criteria->events.items[i] : b->events.items[0].name;
        int event = find_counted_event(b, name);

        if (event < 0)
            fail_for_event(comparison, b, name);
        else if (!comparison->name && find_counted_event(a, b->events.items[event].name) < 0)
            fail_for_event(comparison, a, name);
        else
            add_change(comparison, criteria, event, true);
    }
    if (comparison->failure)
        return;
    comparison->state = a->runs.count ? COMPARISON_MADE : COMPARISON_ADDED;
    if (b->kind == RESULT_NATIVE)
        show_native_extras(comparison, criteria);
    arbiter_weigh(comparison, criteria);
}

static bool is_settled(const struct event_change *change, double tolerance)
{
    struct interval interval = change->estimate.interval;
    double reach = (interval.high - interval.low) / 2;

    if (change->verdict == VERDICT_NONE || isinf(interval.low))
        return true;
    if (change->verdict == VERDICT_UNCLEAR || change->is_undecided)
        return false;
    return reach <= fmax(tolerance + ROUNDING, fabs(change->estimate.change) / 4);
}

bool judge_is_settled(const struct comparison *comparison, const struct criteria *criteria)
{
    const struct hearing *hearing = &comparison->hearing;

    for (size_t i = 0; !criteria->is_strict && i < comparison->changes.count; i++) {
        const struct event_change *change = &comparison->changes.items[i];

        if (change->is_overruled || (hearing->outcome == HEARD_CONFLICT && i == hearing->count))
            continue;
        if (hearing->outcome && i == hearing->time && has_margin(criteria, change->event)
                ? !arbiter_time_is_settled(comparison)
                : !is_settled(change, tolerance_of(comparison, criteria, change->event->name)))
            return false;
    }
    return true;
}

/* A later build may draw quite other counts from the same seeds, so the error of the mean, not of a
 * pair, must be well inside the limit. */
bool judge_is_enough_for_baseline(const struct result *result, const struct criteria *criteria)
{
    bool is_enough = true;

    for (size_t event = 0; event < result->events.count; event++) {
        struct series series = result_series(result, event);
        struct interval interval = stats_mean_interval(series.values, series.count, 0.99);
        const struct result_event *which = &result->events.items[event];
        double width = fmax(limit_of(criteria, which->name) / 2,
                            has_margin(criteria, which) ? TIME_MARGIN : NEGLIGIBLE_SHARE / 2);

        /* A harness's forecast, or a small program's luck of layout, would ask for every seed
         * there is. If that noise matters later, the verdict is unclear, never a pass. */
        is_enough &= ((which->is_metric || series.count >= MOST_SEEDS_FOR_TIME) &&
                      has_margin(criteria, which)) ||
                     interval.high - interval.low <= width * fmax(interval.high, 0);
        free(series.values);
    }
    return is_enough;
}

uint64_t judge_typical_seed(const struct comparison *comparison)
{
    const struct event_change *change = &comparison->changes.items[0];

    for (size_t i = comparison->changes.count; i-- > 0;)
        if (change_has_direction(&comparison->changes.items[i]))
            change = &comparison->changes.items[i];
    if (comparison->hearing.outcome == HEARD_TIME)
        change = &comparison->changes.items[comparison->hearing.time];

    const double *a = change->samples[SIDE_A].values, *b = change->samples[SIDE_B].values;
    double mean = change->typical[SIDE_B] - change->typical[SIDE_A];
    size_t best = 0;

    for (size_t i = 1; i < change->samples[SIDE_B].count; i++)
        if (fabs(b[i] - a[i] - mean) < fabs(b[best] - a[best] - mean))
            best = i;
    return change->seeds[best];
}
