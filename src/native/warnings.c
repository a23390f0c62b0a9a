#include "native/warnings.h"

#include <math.h>
#include <stdlib.h>

#include "result/native_events.h"
#include "result/series.h"
#include "stats/shape.h"

/* Each warning needs an effect that is both unlikely by chance and large enough to matter. */
#define COLD_RATIO 1.1
#define DRIFT_P_VALUE 0.001
#define DRIFT_SHARE 0.03
#define OUTLIER_WEIGHT 0.01 /* how far they move the mean */

enum {
    LEAST_RUNS = 4,
    LEAST_FOR_DRIFT = 8,
};

static bool warn_of_cold_start(struct result *result, struct series times)
{
    struct summary rest = stats_summarise(times.values + 1, times.count - 1);
    double first = times.values[0];

    if (first < COLD_RATIO * rest.median || !stats_is_outlier(&rest, first))
        return false;

    double *sorted = stats_sorted(times.values + 1, rest.count);
    bool stands_out = first > stats_quantile(sorted, rest.count, 0.9);

    free(sorted);
    if (stands_out)
        result_add_caveat(
            result, CAVEAT_COLD_START,
            "the first run took %.1f times as long as the rest, as if it filled a cache; "
            "use --warmup, or empty the cache before each run with --prepare",
            first / rest.median);
    return stands_out;
}

static bool warn_of_drift(struct result *result, struct series times)
{
    struct trend trend = stats_trend(times.values, times.count);
    bool drifts = times.count >= LEAST_FOR_DRIFT && trend.p_value < DRIFT_P_VALUE &&
                  fabs(trend.change) > DRIFT_SHARE;

    if (drifts)
        result_add_caveat(
            result, CAVEAT_DRIFT,
            "the times drift: the last third is %.0f%% %s than the first; undo what each "
            "run leaves behind with --prepare, or hold the CPU's speed with 'steady quiet'",
            100 * fabs(trend.change), trend.change > 0 ? "slower" : "faster");
    return drifts;
}

static bool warn_of_modes(struct result *result, struct series times)
{
    struct modes modes;

    if (!stats_two_modes(times.values, times.count, &modes))
        return false;
    result_add_caveat(
        result, CAVEAT_TWO_MODES,
        "the times have two modes: %.0f%% of the runs take %.2f times as long as the "
        "others; --pin rules out the choice of core, and --layouts 1 the memory layout",
        100 * modes.high_share, modes.high / modes.low);
    return true;
}

static void warn_of_outliers(struct result *result, struct series times)
{
    struct summary summary = stats_summarise(times.values, times.count);
    size_t outliers = 0;
    double excess = 0;

    for (size_t i = 0; i < times.count; i++) {
        if (stats_is_outlier(&summary, times.values[i])) {
            outliers++;
            excess += fabs(times.values[i] - summary.median);
        }
    }
    if (excess > OUTLIER_WEIGHT * summary.median * (double)times.count)
        result_add_caveat(result, CAVEAT_OUTLIERS,
                          "%zu of %zu runs %s; trust the median rather than the mean, and ask "
                          "'steady doctor' what disturbs this machine",
                          outliers, result->runs.count,
                          outliers == 1 ? "is an outlier" : "are outliers");
}

void native_add_warnings(struct result *result)
{
    struct series times = result_series(result, NATIVE_WALL_TIME), rest = times;

    if (times.count >= LEAST_RUNS) {
        if (warn_of_cold_start(result, times))
            rest = (struct series){times.values + 1, times.count - 1};

        bool drifts = warn_of_drift(result, rest);

        if (!warn_of_modes(result, rest) && !drifts)
            warn_of_outliers(result, rest);
    }
    free(times.values);
}
