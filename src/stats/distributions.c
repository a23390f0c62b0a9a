#include "stats/distributions.h"

#include <float.h>
#include <math.h>

enum {
    MAX_TERMS = 10000,
    BISECTIONS = 200,
};

static double away_from_zero(double value)
{
    return fabs(value) < 1e-300 ? 1e-300 : value;
}

/* The regularised incomplete beta function: its continued fraction, by Lentz's method. */
static double incomplete_beta(double a, double b, double x)
{
    if (x <= 0)
        return 0;
    /* The fraction converges quickly only on this side. */
    if (x > (a + 1) / (a + b + 2))
        return 1 - incomplete_beta(b, a, 1 - x);

    double fraction = 1, numerators = 1, denominators = 0;

    for (int index = 1; index < MAX_TERMS; index++) {
        double m = floor(index / 2.0);
        double term = x * (index % 2 ? -(a + m) * (a + b + m) : m * (b - m)) /
                      ((a + index - 1) * (a + index));

        denominators = 1 / away_from_zero(1 + term * denominators);
        numerators = away_from_zero(1 + term / numerators);
        fraction *= numerators * denominators;
        if (fabs(numerators * denominators - 1) < 4 * DBL_EPSILON)
            break;
    }
    return exp(lgamma(a + b) - lgamma(a) - lgamma(b) + a * log(x) + b * log1p(-x)) / (a * fraction);
}

double stats_student_two_tails(double t, double freedom)
{
    return incomplete_beta(freedom / 2, 0.5, freedom / (freedom + t * t));
}

double stats_student_quantile(double share, double freedom)
{
    double tails = 2 * fmin(share, 1 - share), low = 0, high = 1;

    while (isfinite(high) && stats_student_two_tails(high, freedom) > tails)
        high *= 2;
    for (int step = 0; step < BISECTIONS && high - low > high * DBL_EPSILON; step++) {
        double middle = (low + high) / 2;

        if (stats_student_two_tails(middle, freedom) > tails)
            low = middle;
        else
            high = middle;
    }
    return share < 0.5 ? -low : low;
}
