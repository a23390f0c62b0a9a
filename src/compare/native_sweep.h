/* Native runs in pairs. Both runs of a pair have the same layout, and which goes first is balanced
 * and seeded, so that drift favours neither side. */
#pragma once

#include "compare/plan.h"

enum {
    FIRST_RUNS = 10,
    MOST_RUNS = 1280,
    BUDGET_S = 20,
};

struct native_plan {
    const char *events, *pin; /* as in `struct native_settings` */
    size_t warmups;
    size_t runs_per_layout; /* of each build, if the plan has any; otherwise 1 */
    int64_t budget_ns;      /* after this, the first look is the last that is waited for */
};

/* Gives the comparison its sides and changes, and 0; or fails it, and gives the exit status. After
 * an interrupt, dies of it. */
int native_sweep_run(const struct plan *plan, const struct native_plan *native,
                     struct comparison *comparison);
