/* From a benchmark's settings to its plan. The command line hides a benchmark's own setting, which
 * hides the suite's; but variables add up. */
#pragma once

#include "compare/plan.h"
#include "compare/suite.h"

/* A bad value is fatal, with its line in `path`. */
struct benchmark_plan suite_plan(const char *path, const struct suite *suite, size_t index,
                                 const suite_settings *command_line, bool is_native);
