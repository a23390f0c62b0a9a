/* The options that `steady check` and `steady history` share. A command's options must start with
 * its `struct suite_request`. */
#pragma once

#include "compare/benchmarks.h"

extern const struct option_row suite_request_rows[];

// clang-format off
#define SUITE_OPTION_GROUPS \
    {"Running the suite", suite_request_rows, 0}, \
    {"In place of the suite's keys", suite_limit_rows, 0}
// clang-format on

/* An `option_filter`. An option that is also a key of the suite is kept, to be applied to each
 * benchmark after the suite's own. */
bool suite_keep_setting(const struct option_group *group, const struct option_use *use,
                        void *request);
