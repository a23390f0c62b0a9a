/* One event of a result, over its runs, as statistics want it. */
#pragma once

#include "result/result.h"
#include "stats/summary.h"

struct series {
    double *values; /* of the runs that counted the event, in order; allocated */
    size_t count;
};

struct series result_series(const struct result *result, size_t event);
struct summary result_summarise(const struct result *result, size_t event);
