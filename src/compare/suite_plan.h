/* From a benchmark's settings to its plan. The command line hides a benchmark's own setting, which
 * hides the suite's; but variables add up. */
#pragma once

#include "compare/plan.h"
#include "compare/suite.h"

struct benchmark_plan {
    struct plan plan; /* of side B, with no number of samples yet; it points into the settings */
    size_t seeds;     /* or 0, if the user left the choice */
    size_t most_seeds;
    uint64_t fingerprint; /* of the name and all settings that hold */
};

/* A bad value is fatal, with its line in `path`. */
struct benchmark_plan suite_plan(const char *path, const struct suite *suite, size_t index,
                                 const suite_settings *command_line);
