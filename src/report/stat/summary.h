/* What the layouts of `steady stat` share. */
#pragma once

#include "base/terminal.h"
#include "report/stat/stat.h"

/* One event over all runs. */
struct stat_summary {
    struct result_value mean; /* rounded */
    uint64_t least, most;
    double error_percent; /* the standard error of the mean, which perf calls variance */
};

struct stat_summary stat_summarise(const struct result *result, size_t event);
struct stat_summary stat_summarise_elapsed(const struct result *result);

/* Whatever its modifiers. */
bool stat_event_is(const struct result *result, size_t event, const char *name);

/* The unit in which perf shows the event, and a value in that unit, with all its digits. */
const char *stat_unit(const struct result *result, size_t event);
struct grouped_digits stat_format(struct result_value value, const char *unit, bool has_commas);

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
