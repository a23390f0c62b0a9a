/* The benchmarks of one harness. The sweep's own comparison gathers what its runs have in common,
 * and any failure of the whole. Each benchmark that the harness reports becomes a row, which is a
 * comparison like any other. */
#pragma once

#include "compare/baseline.h"
#include "compare/harness_criteria.h"
#include "harness/script.h"

/* A setting of each row's result, which holds its name within the harness. */
#define HARNESS_ROW_SETTING "benchmark"

struct harness_row {
    struct comparison *comparison;
    char *own_name;         /* as the harness has it */
    double trial_ns[SIDES]; /* with the clock's gain doubled; or 0 */
};

/* Zeroed memory has no rows. */
struct harness_rows {
    VECTOR(struct harness_row) list;
    struct index_map names;
    struct harness_programs programs[SIDES];
    bool has_reported;
};

/* A comparison that is measured, and what judges it. The criteria are a copy. */
struct measured {
    struct comparison *comparison;
    struct criteria criteria;
};

typedef VECTOR(struct measured) measured_list;

/* Whether the stored benchmark came from the plan's harness, and its filter picks it. */
bool harness_rows_own(const struct plan *plan, const struct baseline_entry *entry);

/* Takes the measurements of such entries as that side of rows. Gives the number of their seeds, or
 * SIZE_MAX if there are none. */
size_t harness_rows_adopt(struct harness_rows *rows, const struct plan *plan,
                          struct baseline *stored, enum side side);

/* Makes the side's programs ready, if they are not. Gives null; or what is wrong, allocated. */
char *harness_rows_find_programs(struct harness_rows *rows, const struct plan *plan, enum side side,
                                 uint64_t seed);

struct harness_sample {
    const struct plan *plan;
    enum side side;
    bool is_trial;
    const struct harness_script *script;
    const struct exact_run *run;
    const struct captured *output;
};

/* Keeps the figures of a run that succeeded. Gives null; or what is wrong, allocated. */
char *harness_rows_add_run(struct harness_rows *rows, const struct harness_sample *sample);

/* Judges the rows as they stand, and gives whether any needs more seeds. */
bool harness_rows_need_seeds(struct harness_rows *rows, const struct plan *plan, bool for_baseline);

/* Moves the rows to the list; or `whole` in their place, if that failed. Frees all else. */
void harness_rows_finish(struct harness_rows *rows, const struct plan *plan,
                         struct comparison *whole, measured_list *list);
