/* What the reports of `steady time` share. */
#pragma once

#include "report/time/time.h"

struct time_entry {
    const struct result *result;
    struct summary wall; /* in nanoseconds */
};

struct time_ranking {
    struct time_entry *entries; /* allocated */
    struct time_entry yardstick;
};

enum time_measure {
    TIME_BY_MEDIAN,
    TIME_BY_MEAN,
};

struct time_ranking time_rank(const struct time_report *report, enum time_measure measure,
                              bool sorted);

struct time_scale {
    const char *symbol;
    double size; /* of one, in the event's own unit */
    int decimals;
};

/* For TIME_UNIT_AUTO, the unit that suits `typical_ns`. */
struct time_scale time_scale_for(enum time_unit unit, double typical_ns);

/* VAR, if `fact` holds the value of a parameter; otherwise null. */
const char *time_parameter_name(const struct result_fact *fact);
