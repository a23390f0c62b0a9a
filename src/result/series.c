#include "result/series.h"

#include <stdlib.h>

struct series result_series(const struct result *result, size_t event)
{
    struct series series = {.values = xcalloc(result->runs.count + 1, sizeof(double))};

    for (size_t i = 0; i < result->runs.count; i++)
        if (result->runs.items[i].values[event].state == VALUE_COUNTED)
            series.values[series.count++] = result_number(result, i, event);
    return series;
}

struct summary result_summarise(const struct result *result, size_t event)
{
    struct series series = result_series(result, event);
    struct summary summary = stats_summarise(series.values, series.count);

    free(series.values);
    return summary;
}
