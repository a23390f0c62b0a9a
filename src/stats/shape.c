#include "stats/shape.h"

#include <math.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "stats/distributions.h"

/* A normal distribution's standard deviation, in MADs. */
#define STDDEV_PER_MAD 1.4826

/* A smaller distance is not worth a warning, however quiet the machine is. */
#define NEGLIGIBLE_SHARE 0.02

/* Between the groups' medians, in the sum of their MADs. The halves of a flat distribution are 2
 * apart, and those of a normal one 1.7. */
#define MODE_SEPARATION 5

enum {
    OUTLIER_STDDEVS = 10,
    LEAST_FOR_MODES = 20,
};

bool stats_is_outlier(const struct summary *summary, double value)
{
    return fabs(value - summary->median) > fmax(OUTLIER_STDDEVS * STDDEV_PER_MAD * summary->mad,
                                                NEGLIGIBLE_SHARE * summary->median);
}

static int compare_indices(const void *left, const void *right, void *values)
{
    double a = ((const double *)values)[*(const size_t *)left];
    double b = ((const double *)values)[*(const size_t *)right];

    return (a > b) - (a < b);
}

/* Equal values share the mean of their ranks. */
static double correlate_ranks_with_order(const double *values, size_t count)
{
    size_t *ascending = xcalloc(count, sizeof *ascending);
    double centre = (double)(count - 1) / 2, products = 0, rank_squares = 0, order_squares = 0;

    for (size_t i = 0; i < count; i++)
        ascending[i] = i;
    qsort_r(ascending, count, sizeof *ascending, compare_indices, (void *)values);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && values[ascending[end]] == values[ascending[first]])
            end++;

        double rank = (double)(first + end - 1) / 2 - centre;

        for (size_t i = first; i < end; i++) {
            double order = (double)ascending[i] - centre;

            products += rank * order;
            rank_squares += rank * rank;
            order_squares += order * order;
        }
    }
    free(ascending);
    return rank_squares > 0 ? products / sqrt(rank_squares * order_squares) : 0;
}

struct trend stats_trend(const double *values, size_t count)
{
    if (count < 3)
        return (struct trend){NAN, NAN, NAN};

    size_t third = count / 3;
    double correlation = correlate_ranks_with_order(values, count), freedom = (double)(count - 2);
    double t = correlation * sqrt(freedom / fmax(1 - correlation * correlation, 0));

    return (struct trend){
        .correlation = correlation,
        .p_value = stats_student_two_tails(t, freedom),
        .change = stats_median(values + count - third, third) / stats_median(values, third) - 1,
    };
}

/* The size of the lower group, such that the values lie nearest to their groups' medians. Unlike
 * squared distances, this is not led astray by a few outliers. */
static size_t best_split(const double *sorted, size_t count)
{
    double *sums = xcalloc(count + 1, sizeof *sums), least_distance = INFINITY;
    size_t best = count / 2;

    for (size_t i = 0; i < count; i++)
        sums[i + 1] = sums[i] + sorted[i];
    for (size_t split = count / 5; split <= count - count / 5; split++) {
        size_t low_half = split / 2, high_half = (count - split) / 2;
        double distance = (sums[split] - sums[split - low_half]) - sums[low_half] +
                          (sums[count] - sums[count - high_half]) -
                          (sums[split + high_half] - sums[split]);

        if (distance < least_distance) {
            least_distance = distance;
            best = split;
        }
    }
    free(sums);
    return best;
}

bool stats_two_modes(const double *values, size_t count, struct modes *modes)
{
    if (count < LEAST_FOR_MODES)
        return false;

    double *sorted = stats_sorted(values, count);
    size_t split = best_split(sorted, count);
    struct summary low = stats_summarise(sorted, split);
    struct summary high = stats_summarise(sorted + split, count - split);

    free(sorted);
    *modes = (struct modes){low.median, high.median, (double)high.count / (double)count};
    return high.median - low.median >
           fmax(MODE_SEPARATION * (low.mad + high.mad), NEGLIGIBLE_SHARE * low.median);
}
