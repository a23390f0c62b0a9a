#include "result/comparison.h"

#include <math.h>
#include <stdlib.h>

const char *const doubt_names[] = {"added",   "removed", "redefined", "output",
                                   "entries", "outside", "unclear",   NULL};

const char *doubt_name(enum doubt doubt)
{
    return doubt_names[__builtin_ctz(doubt)];
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NONE] = "",           [VERDICT_SAME] = "no difference",
        [VERDICT_SLOWER] = "slower",   [VERDICT_FASTER] = "faster",
        [VERDICT_UNCLEAR] = "unclear", [VERDICT_MOVED] = "moved",
        [VERDICT_CHANGED] = "changed",
    };

    return names[verdict];
}

const char *comparison_outcome(const struct comparison *comparison)
{
    static const char *const names[] = {
        [COMPARISON_ADDED] = "added",
        [COMPARISON_REMOVED] = "removed",
        [COMPARISON_FAILED] = "failed",
    };

    if (names[comparison->state])
        return names[comparison->state];

    enum verdict verdict = comparison->changes.items[comparison->leading].verdict;

    if (verdict == VERDICT_CHANGED || comparison_standing(comparison) != STANDING_UNDECIDED)
        return verdict ? verdict_name(verdict) : names[COMPARISON_ADDED];
    return comparison->doubts & DOUBT_UNCLEAR ? "unclear" : names[COMPARISON_ADDED];
}

enum standing comparison_standing(const struct comparison *comparison)
{
    if (comparison->failure)
        return STANDING_FAILED;
    if (comparison_is_over_limit(comparison))
        return STANDING_OVER_LIMIT;
    return comparison->is_gated && comparison->doubts ? STANDING_UNDECIDED : STANDING_PASSED;
}

bool comparison_is_over_limit(const struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.count; i++)
        if (comparison->changes.items[i].over_limit)
            return true;
    return false;
}

/* The intervals of a suite hold all at once, so the means of their ends are an interval too. */
struct change_estimate comparison_report_mean(const struct comparison_report *report, size_t *count)
{
    double centre = 0, low = 0, high = 0;

    *count = 0;
    for (size_t i = 0; i < report->comparisons.count; i++) {
        const struct comparison *comparison = report->comparisons.items[i];

        if (comparison->state != COMPARISON_MADE ||
            comparison->changes.items[0].verdict == VERDICT_CHANGED)
            continue;

        struct change_estimate estimate =
            comparison->changes.items[hearing_decider(&comparison->hearing)].estimate;

        if (!isfinite(log1p(estimate.change)))
            continue;
        centre += log1p(estimate.change);
        low += log1p(estimate.interval.low);
        high += log1p(estimate.interval.high);
        ++*count;
    }

    double n = (double)*count;

    return (struct change_estimate){expm1(centre / n), {expm1(low / n), expm1(high / n)}};
}

void string_list_free(string_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (string_list){0};
}

void function_changes_free(struct function_changes *changes)
{
    free(changes->list.items);
    free(changes->inclusives.items);
    free(changes->causes.items);
}

void measurement_free(struct measurement *measurement)
{
    result_free(&measurement->result);
    profile_free(measurement->profile);
    costs_free(&measurement->costs);
    free(measurement->output);
    *measurement = (struct measurement){0};
}

void comparison_clear_changes(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.count; i++) {
        free(comparison->changes.items[i].samples[SIDE_A].values);
        free(comparison->changes.items[i].samples[SIDE_B].values);
        free(comparison->changes.items[i].seeds);
    }
    comparison->changes.count = 0;
    comparison->hearing = (struct hearing){0};
}

void comparison_free(struct comparison *comparison)
{
    comparison_clear_changes(comparison);
    for (int side = 0; side < SIDES; side++)
        measurement_free(&comparison->sides[side]);
    string_list_free(&comparison->differences);
    string_list_free(&comparison->warnings);
    free(comparison->changes.items);
    function_changes_free(&comparison->functions);
    annotations_free(&comparison->annotations);
    string_list_free(&comparison->advice);
    free(comparison->reason);
    free(comparison->earlier_failure);
    free(comparison->name);
    free(comparison->failure);
    free(comparison);
}

void comparison_report_free(struct comparison_report *report)
{
    for (size_t i = 0; i < report->comparisons.count; i++)
        comparison_free(report->comparisons.items[i]);
    free(report->comparisons.items);
    free(report->part);
    free(report->commits[SIDE_A]);
    free(report->commits[SIDE_B]);
}
