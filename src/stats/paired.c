#include "stats/paired.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "stats/distributions.h"

enum {
    TRIMMED_ONE_IN = 5
};

static double margin(double standard_error, size_t count, double confidence)
{
    return count < 2
               ? NAN
               : standard_error * stats_student_quantile((1 + confidence) / 2, (double)count - 1);
}

/* The ratio estimator: its error is that of the mean of `after - ratio * before`. */
struct change_estimate stats_mean_change(const double *before, const double *after, size_t count,
                                         double confidence)
{
    double base = stats_mean(before, count), *residuals = xcalloc(count, sizeof *residuals);

    for (size_t i = 0; i < count; i++)
        residuals[i] = after[i] - before[i];

    double growth = stats_mean(residuals, count), change = growth == 0 ? 0 : growth / base;

    for (size_t i = 0; base > 0 && i < count; i++)
        residuals[i] -= change * before[i];

    double reach = margin(stats_stddev(residuals, count) / sqrt((double)count), count, confidence);

    free(residuals);
    if (base > 0)
        return (struct change_estimate){change,
                                        {MAX(-1, change - reach / base), change + reach / base}};
    if (isnan(reach))
        return (struct change_estimate){change, {NAN, NAN}};
    return (struct change_estimate){change, {growth > reach ? INFINITY : 0, change}};
}

struct change_estimate stats_unpaired_change(const struct summary *before,
                                             const struct summary *after, double confidence)
{
    double ratio = after->mean / before->mean;
    double of_before = pow(ratio * before->stddev, 2) / (double)before->count;
    double of_after = pow(after->stddev, 2) / (double)after->count, sum = of_before + of_after;
    double freedom = pow(sum, 2) / (pow(of_before, 2) / ((double)before->count - 1) +
                                    pow(of_after, 2) / ((double)after->count - 1));
    double reach =
        sum > 0 ? margin(sqrt(sum), (size_t)freedom + 1, confidence) / before->mean : sum;

    return (struct change_estimate){ratio - 1, {MAX(-1, ratio - 1 - reach), ratio - 1 + reach}};
}

/* (after - before) / (after + before) is as symmetric as a logarithm, and allows zeroes. */
static double change_from_contrast(double contrast)
{
    return contrast >= 1 ? INFINITY : contrast <= -1 ? -1 : 2 * contrast / (1 - contrast);
}

/* The trimmed mean, whose error comes from the winsorised values (Tukey and McLaughlin, in the form
 * that Yuen gave it). */
struct change_estimate stats_trimmed_change(const double *before, const double *after, size_t count,
                                            double confidence)
{
    double *contrasts = xcalloc(count, sizeof *contrasts);

    for (size_t i = 0; i < count; i++)
        contrasts[i] = after[i] == before[i] ? 0 : (after[i] - before[i]) / (after[i] + before[i]);

    double *sorted = stats_sorted(contrasts, count);
    size_t trimmed = count / TRIMMED_ONE_IN, kept = count - 2 * trimmed;
    double centre = stats_mean(sorted + trimmed, kept);

    for (size_t i = 0; i < trimmed; i++) {
        sorted[i] = sorted[trimmed];
        sorted[count - 1 - i] = sorted[count - 1 - trimmed];
    }

    double reach = margin(stats_stddev(sorted, count) *
                              sqrt(((double)count - 1) / ((double)kept * ((double)kept - 1))),
                          kept, confidence);

    free(contrasts);
    free(sorted);
    return (struct change_estimate){
        change_from_contrast(centre),
        {change_from_contrast(centre - reach), change_from_contrast(centre + reach)},
    };
}

size_t stats_next_look(size_t taken, size_t first, size_t most)
{
    return MIN(taken ? 2 * taken : first, most);
}

unsigned stats_count_looks(size_t first, size_t most)
{
    unsigned looks = 0;

    for (size_t taken = 0; taken < most; taken = stats_next_look(taken, first, most))
        looks++;
    return looks;
}
