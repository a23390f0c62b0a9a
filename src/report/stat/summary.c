#include "report/stat/summary.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

#define ELAPSED SIZE_MAX

static struct result_value value_of(const struct result_run *run, size_t event)
{
    return event == ELAPSED ? result_counted(run->elapsed_ns) : run->values[event];
}

struct stat_summary stat_summarise(const struct result *result, size_t event)
{
    struct stat_summary summary = {.least = UINT64_MAX};
    size_t count = result->runs.count;
    unsigned __int128 sum = 0;
    double squares = 0;

    CHECK(count > 0, "a report needs a run");
    for (size_t i = 0; i < count; i++) {
        struct result_value value = value_of(&result->runs.items[i], event);

        if (value.state != VALUE_COUNTED)
            return (struct stat_summary){.mean = value};
        sum += value.count;
        summary.least = MIN(summary.least, value.count);
        summary.most = MAX(summary.most, value.count);
    }
    summary.mean = result_counted((sum + count / 2) / count);
    for (size_t i = 0; i < count; i++) {
        int64_t distance = value_of(&result->runs.items[i], event).count - summary.mean.count;

        squares += (double)distance * (double)distance;
    }
    if (count > 1 && summary.mean.count)
        summary.error_percent =
            100 * sqrt(squares / (double)(count - 1) / (double)count) / (double)summary.mean.count;
    return summary;
}

bool stat_event_is(const struct result *result, size_t event, const char *name)
{
    const char *typed = result->events.items[event].name;

    return strcspn(typed, ":") == strlen(name) && strncmp(typed, name, strlen(name)) == 0;
}

const char *stat_unit(const struct result *result, size_t event)
{
    return stat_event_is(result, event, "task-clock") || stat_event_is(result, event, "cpu-clock")
               ? "msec"
               : result->events.items[event].unit;
}

struct grouped_digits stat_format(struct result_value value, const char *unit, bool has_commas)
{
    bool in_ms = strcmp(unit, "msec") == 0;
    uint64_t whole = in_ms ? value.count / NS_PER_MS : value.count;
    struct grouped_digits shown = group_digits(whole);

    if (!has_commas)
        snprintf(shown.text, sizeof shown.text, "%" PRIu64, whole);
    if (in_ms)
        snprintf(strchr(shown.text, 0), sizeof shown.text - strlen(shown.text), ".%06" PRIu64,
                 (uint64_t)(value.count % NS_PER_MS));
    if (value.state != VALUE_COUNTED)
        snprintf(shown.text, sizeof shown.text, "%s", stat_unknown_text(value.state));
    return shown;
}

struct stat_summary stat_summarise_elapsed(const struct result *result)
{
    return stat_summarise(result, ELAPSED);
}

/* A process's later threads mostly follow its first closely, so the search goes backwards. */
static struct result_row *find_image(const stat_row_list *rows, const struct result_row *row)
{
    for (size_t i = rows->count; row->tid != row->pid && i-- > 0;)
        if (rows->items[i].image == row->image)
            return &rows->items[i];
    return NULL;
}

static void add_to_process(const struct result *result, struct result_row *process,
                           const struct result_row *thread)
{
    for (size_t event = 0; event < result->events.count; event++) {
        uint64_t *sum = &process->values[event].count, part = thread->values[event].count;

        if (thread->values[event].state == VALUE_COUNTED)
            process->values[event].state = VALUE_COUNTED;
        *sum = stat_event_is(result, event, "duration_time") ? MAX(*sum, part) : *sum + part;
    }
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        process->times_ns[activity] += thread->times_ns[activity];
}

stat_row_list stat_rows_create(const struct result *result, enum stat_rows kind)
{
    const struct result_run *run = &result->runs.items[0];
    size_t event_count = result->events.count;
    stat_row_list rows = {0};

    for (size_t i = 0; kind != STAT_TOTALS && i < run->rows.count; i++) {
        struct result_row row = run->rows.items[i];
        struct result_row *process = kind == STAT_PER_PROCESS ? find_image(&rows, &row) : NULL;

        if (process) {
            add_to_process(result, process, &row);
        } else {
            row.values = memcpy(xcalloc(event_count, sizeof *row.values), row.values,
                                event_count * sizeof *row.values);
            VECTOR_PUSH(&rows, row);
        }
    }
    return rows;
}

void stat_rows_free(stat_row_list *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        free(rows->items[i].values);
    free(rows->items);
}
