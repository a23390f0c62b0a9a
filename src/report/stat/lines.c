/* perf's CSV and JSON layouts: a line for each event, or for each row and event. The time in them
 * is the virtual clock's, so that the whole report repeats. */
#include "report/stat/stat.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "report/stat/summary.h"
#include "result/json_text.h"

struct line {
    const char *row_key, *row_name; /* "thread" and "make-2"; null for a total */
    const char *event, *unit;
    struct result_value value;
    bool has_spread;
    double error_percent;
    int64_t running_ns;
};

typedef void line_writer(FILE *stream, const struct line *line, const char *separator);

/* perf never quotes, so nor does this: a program's name loses what would end a cell, and what a
 * spreadsheet would take for a formula. */
static void put_cell(FILE *stream, const char *text, const char *separator)
{
    for (const char *c = text; *c; c++) {
        bool is_special = (unsigned char)*c < ' ' || *c == '"' ||
                          strncmp(c, separator, strlen(separator)) == 0 ||
                          (c == text && strchr("=+-@#", *c));

        fputc(is_special ? '_' : *c, stream);
    }
    fputs(separator, stream);
}

static void write_csv_line(FILE *stream, const struct line *line, const char *separator)
{
    if (line->row_name)
        put_cell(stream, line->row_name, separator);
    fprintf(stream, "%s%s%s%s%s%s", stat_format(line->value, line->unit, false).text, separator,
            line->unit, separator, line->event, separator);
    if (line->has_spread)
        fprintf(stream, "%.2f%%%s", line->error_percent, separator);
    fprintf(stream, "%" PRId64 "%s100.00%s%s\n", line->running_ns, separator, separator, separator);
}

static void put_json_member(FILE *stream, const char *key, const char *text)
{
    json_t *string = json_text(text);

    fprintf(stream, "\"%s\" : ", key);
    json_dumpf(string, stream, JSON_ENCODE_ANY);
    fputs(", ", stream);
    json_decref(string);
}

static void write_json_line(FILE *stream, const struct line *line, const char *separator)
{
    char count[64];
    struct grouped_digits shown = stat_format(line->value, line->unit, false);

    (void)separator;
    snprintf(count, sizeof count, "%s%s", shown.text, strchr(shown.text, '.') ? "" : ".000000");
    fputc('{', stream);
    if (line->row_name)
        put_json_member(stream, line->row_key, line->row_name);
    put_json_member(stream, "counter-value",
                    line->value.state == VALUE_COUNTED ? count
                                                       : stat_unknown_text(line->value.state));
    put_json_member(stream, "unit", line->unit);
    put_json_member(stream, "event", line->event);
    if (line->has_spread)
        fprintf(stream, "\"variance\" : %.2f, ", line->error_percent);
    fprintf(stream,
            "\"event-runtime\" : %" PRId64 ", \"pcnt-running\" : 100.00, "
            "\"metric-value\" : \"0.000000\", \"metric-unit\" : \"\"}\n",
            line->running_ns);
}

static void write_lines(FILE *stream, const struct result *result, struct stat_style style,
                        line_writer *write_line, const char *separator)
{
    stat_row_list rows = stat_rows_create(result, style.rows);
    bool threads = style.rows == STAT_PER_THREAD;

    for (size_t event = 0; event < result->events.count; event++) {
        struct stat_summary summary = stat_summarise(result, event);
        struct line line = {
            .row_key = threads ? "thread" : "process",
            .event = result->events.items[event].name,
            .unit = stat_unit(result, event),
            .value = summary.mean,
            .has_spread = style.repeated && style.rows == STAT_TOTALS,
            .error_percent = summary.error_percent,
            .running_ns =
                summary.mean.state == VALUE_COUNTED ? result->runs.items[0].virtual_ns : 0,
        };

        if (style.rows == STAT_TOTALS)
            write_line(stream, &line, separator);
        for (const struct result_row *row = rows.items; row < rows.items + rows.count; row++) {
            char *name =
                xasprintf("%s-%d", threads && *row->thread_name ? row->thread_name : row->program,
                          threads ? row->tid : row->pid);

            line.row_name = name;
            line.value = row->values[event];
            write_line(stream, &line, separator);
            free(name);
        }
    }
    stat_rows_free(&rows);
}

void stat_write_csv(FILE *stream, const struct result *result, struct stat_style style,
                    const char *separator)
{
    write_lines(stream, result, style, write_csv_line, separator);
}

void stat_write_json(FILE *stream, const struct result *result, struct stat_style style)
{
    write_lines(stream, result, style, write_json_line, NULL);
}
