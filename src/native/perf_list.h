/* The vendors' names for this CPU's events, such as "ex_ret_instr". They are built into perf, so
 * they are known only where that is installed. */
#pragma once

#include <stdio.h>

/* The terms of the event, on `wanted_pmu` if that is not null; or null. `pmu` may be null too. What
 * this gives is allocated. */
char *perf_list_terms(const char *event, const char *wanted_pmu, char **pmu);

void perf_list_names(FILE *stream);
