/* The keys of a suite. Each is the row of an option, which applies to a `struct benchmark_plan`. */
#pragma once

#include "base/option.h"
#include "compare/plan.h"

struct benchmark_plan {
    const char *name;
    string_list texts; /* settings with their parameters put in */
    double native_limit;
    char *native_events; /* or null */
    struct plan plan;    /* of side B, with no number of samples yet; it points into the settings */
    size_t seeds;        /* or 0, if the user left the choice */
    size_t most_seeds;
    uint64_t fingerprint; /* of the name and all settings that hold */
};

struct suite_key {
    const struct option_group *group;
    const struct option_row *row; /* null for an unknown key */
    const char *name;             /* as it was spelt */
};

/* Those that `steady check` takes as options too, besides the exact ones. */
extern const struct option_row suite_limit_rows[];

/* And those that `steady bench` adds. */
extern const struct option_row suite_harness_rows[];

struct suite_key suite_key_named(const char *name);
