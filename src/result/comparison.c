#include "result/comparison.h"

#include <math.h>
#include <stdlib.h>

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_NONE] = "",         [VERDICT_SAME] = "no difference", [VERDICT_SLOWER] = "slower",
        [VERDICT_FASTER] = "faster", [VERDICT_UNCLEAR] = "unclear",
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

    return names[comparison->state] ?: verdict_name(comparison->changes.items[0].verdict);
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

        if (comparison->state != COMPARISON_MADE)
            continue;

        struct change_estimate estimate = comparison->changes.items[0].estimate;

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

void measurement_free(struct measurement *measurement)
{
    result_free(&measurement->result);
    profile_free(measurement->profile);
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
}

void comparison_free(struct comparison *comparison)
{
    comparison_clear_changes(comparison);
    for (size_t i = 0; i < comparison->functions.count; i++)
        free(comparison->functions.items[i].name);
    for (int side = 0; side < SIDES; side++)
        measurement_free(&comparison->sides[side]);
    string_list_free(&comparison->differences);
    string_list_free(&comparison->warnings);
    free(comparison->changes.items);
    free(comparison->functions.items);
    free(comparison->name);
    free(comparison->failure);
    free(comparison);
}

void comparison_report_free(struct comparison_report *report)
{
    for (size_t i = 0; i < report->comparisons.count; i++)
        comparison_free(report->comparisons.items[i]);
    free(report->comparisons.items);
}
