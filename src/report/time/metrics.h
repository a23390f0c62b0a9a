/* The metrics of hyperfine 2, and the events that they are. Wall time comes first. */
#pragma once

#include <stdbool.h>

enum {
    TIME_METRIC_COUNT = 10
};

struct time_metric {
    const char *name, *event, *unit;
    bool is_counter;
};

extern const struct time_metric time_metrics[TIME_METRIC_COUNT];
