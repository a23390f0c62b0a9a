/* Measures a suite at the commits of a range. Each commit's counts are kept in the user's cache as
 * soon as they are known, so a later call measures only what is missing. */
#pragma once

#include "compare/benchmarks.h"
#include "result/history.h"

struct history_request {
    struct suite_request suite;
    const char *range; /* A..B, A.., or A */
    bool bisects, is_fresh;
};

struct history history_run(const struct history_request *request);
