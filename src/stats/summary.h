/* Where a sample lies and how far it spreads. No function here changes its input, and one that has
 * too few values for its answer gives NAN. */
#pragma once

#include <stddef.h>

struct interval {
    double low, high;
};

struct summary {
    size_t count;
    double median, mad; /* the median absolute deviation, not rescaled */
    double mean, stddev;
    double min, max;
    struct interval median_interval; /* 95% */
};

struct summary stats_summarise(const double *values, size_t count);

double stats_mean(const double *values, size_t count);

/* Of a sample: divides by count - 1. */
double stats_stddev(const double *values, size_t count);

double stats_median(const double *values, size_t count);

/* An ascending copy, allocated. */
double *stats_sorted(const double *values, size_t count);

/* Interpolates linearly between neighbours; `share` runs from 0 to 1. */
double stats_quantile(const double *sorted, size_t count, double share);

/* Two of the values, which hold the true median with at least this confidence whatever the
 * distribution. At 95% that takes six values. */
struct interval stats_median_interval(const double *sorted, size_t count, double confidence);

/* Student's interval. */
struct interval stats_mean_interval(const double *values, size_t count, double confidence);

/* The error of a sum of two independent values. */
double stats_combine_errors(double one, double other);

/* About 95%, for the median of `above` over that of `below`, from independent positive samples. */
struct interval stats_median_ratio_interval(const struct summary *above,
                                            const struct summary *below);
