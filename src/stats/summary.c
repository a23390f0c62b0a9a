#include "stats/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "stats/distributions.h"

double stats_mean(const double *values, size_t count)
{
    long double sum = 0;

    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? (double)(sum / count) : NAN;
}

double stats_stddev(const double *values, size_t count)
{
    double mean = stats_mean(values, count), squares = 0;

    for (size_t i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
}

static int compare_values(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

double *stats_sorted(const double *values, size_t count)
{
    double *sorted = xcalloc(count + 1, sizeof *sorted);

    if (count)
        memcpy(sorted, values, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_values);
    return sorted;
}

double stats_quantile(const double *sorted, size_t count, double share)
{
    if (count == 0)
        return NAN;

    double position = share * (double)(count - 1);
    size_t below = (size_t)position;

    if (below + 1 >= count)
        return sorted[count - 1];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

double stats_median(const double *values, size_t count)
{
    double *sorted = stats_sorted(values, count);
    double median = stats_quantile(sorted, count, 0.5);

    free(sorted);
    return median;
}

/* The number of values below the true median is binomial, with even odds. */
struct interval stats_median_interval(const double *sorted, size_t count, double confidence)
{
    double n = (double)count, tail = 0;
    size_t rank = 0;

    for (; rank < count / 2; rank++) {
        double k = (double)rank;

        tail += exp(lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1) - n * M_LN2);
        if (2 * tail > 1 - confidence)
            break;
    }
    if (rank == 0)
        return (struct interval){NAN, NAN};
    return (struct interval){sorted[rank - 1], sorted[count - rank]};
}

struct interval stats_mean_interval(const double *values, size_t count, double confidence)
{
    if (count < 2)
        return (struct interval){NAN, NAN};

    double mean = stats_mean(values, count);
    double margin = stats_student_quantile((1 + confidence) / 2, (double)(count - 1)) *
                    stats_stddev(values, count) / sqrt((double)count);

    return (struct interval){mean - margin, mean + margin};
}

/* On a logarithmic scale the two errors are independent, so their squares add. */
/* Not hypot, whose present version needs glibc 2.35. */
double stats_combine_errors(double one, double other)
{
    return sqrt(one * one + other * other);
}

struct interval stats_median_ratio_interval(const struct summary *above,
                                            const struct summary *below)
{
    double ratio = above->median / below->median;
    double down = stats_combine_errors(log(above->median / above->median_interval.low),
                                       log(below->median_interval.high / below->median));
    double up = stats_combine_errors(log(above->median_interval.high / above->median),
                                     log(below->median / below->median_interval.low));

    return (struct interval){ratio * exp(-down), ratio * exp(up)};
}

struct summary stats_summarise(const double *values, size_t count)
{
    double *sorted = stats_sorted(values, count);
    struct summary summary = {
        .count = count,
        .median = stats_quantile(sorted, count, 0.5),
        .mean = stats_mean(values, count),
        .stddev = stats_stddev(values, count),
        .min = stats_quantile(sorted, count, 0),
        .max = stats_quantile(sorted, count, 1),
        .median_interval = stats_median_interval(sorted, count, 0.95),
    };

    for (size_t i = 0; i < count; i++)
        sorted[i] = fabs(sorted[i] - summary.median);
    summary.mad = stats_median(sorted, count);
    free(sorted);
    return summary;
}
