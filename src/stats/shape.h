/* Signs that a series of timings is not one steady distribution. Values are in the order taken. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "stats/summary.h"

/* Further from the median than 10 standard deviations, as estimated from the MAD, and than 2%. */
bool stats_is_outlier(const struct summary *summary, double value);

struct trend {
    double correlation; /* Spearman's, between the values and their order */
    double p_value;     /* two-sided */
    double change;      /* the last third's median over the first third's, less 1 */
};

struct trend stats_trend(const double *values, size_t count);

struct modes {
    double low, high;  /* the median of each group */
    double high_share; /* of all values */
};

/* Whether the values fall into two groups, each a fifth or more, with a valley between them. */
bool stats_two_modes(const double *values, size_t count, struct modes *modes);
