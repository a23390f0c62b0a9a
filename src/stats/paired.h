/* How much larger `after` is than `before`, from pairs measured under the same conditions. Values
 * are not negative. A change of 0.01 is 1% more; from zero to anything more is infinite. */
#pragma once

#include <stddef.h>

#include "stats/summary.h"

struct change_estimate {
    double change;
    struct interval interval; /* NAN if there are too few values */
};

/* Of the mean, for counts, where every value is true however rare. */
struct change_estimate stats_mean_change(const double *before, const double *after, size_t count,
                                         double confidence);

/* The same from samples that are not pairs, each of two values or more: Welch's interval. */
struct change_estimate stats_unpaired_change(const struct summary *before,
                                             const struct summary *after, double confidence);

/* Of the typical pair, for timings: the highest and lowest fifth of the pairs' changes are left
 * out, so that a few disturbed runs neither move it nor hide it. */
struct change_estimate stats_trimmed_change(const double *before, const double *after, size_t count,
                                            double confidence);

/* Looking at an interval again and again, until it pleases, would make false alarms certain. So
 * there is a look only at `first` samples, at each doubling, and at `most`; and each look spends an
 * equal share of the allowed alarms. This gives the number of looks. */
unsigned stats_count_looks(size_t first, size_t most);
size_t stats_next_look(size_t taken, size_t first, size_t most);
