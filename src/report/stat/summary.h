/* What the layouts of `steady stat` share. */
#pragma once

#include "report/stat/stat.h"

/* One event over all runs. */
struct stat_summary {
    struct result_value mean; /* rounded */
    uint64_t least, most;
    double error_percent; /* the standard error of the mean, which perf calls variance */
};

struct stat_summary stat_summarise(const struct result *result, size_t event);
struct stat_summary stat_summarise_elapsed(const struct result *result);

/* The first run's rows, by thread or summed by process, in order of creation. The names are the
 * result's own. */
typedef VECTOR(struct result_row) stat_row_list;
stat_row_list stat_rows_create(const struct result *result, enum stat_rows kind);
void stat_rows_free(stat_row_list *rows);

/* perf's text for a value that is unknown. */
static inline const char *stat_unknown_text(enum value_state state)
{
    return state == VALUE_NOT_SUPPORTED ? "<not supported>" : "<not counted>";
}
