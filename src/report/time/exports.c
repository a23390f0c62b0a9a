/* hyperfine's exports, in the shapes of its version 1.20; the JSON also has the keys of version 2.
 * Like it, they stand on the mean. */
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "report/page/markup.h"
#include "report/time/metrics.h"
#include "report/time/ranking.h"
#include "result/json_text.h"
#include "result/native_events.h"
#include "result/series.h"

enum {
    FIGURE_COUNT = 7,
    SIGNIFICANT_DIGITS = 15,
};

static const char *const figure_names[FIGURE_COUNT] = {"mean",   "stddev", "median", "user",
                                                       "system", "min",    "max"};

struct figures {
    double seconds[FIGURE_COUNT];
};

static struct figures figures_of(const struct result *result)
{
    struct summary wall = result_summarise(result, NATIVE_WALL_TIME);
    struct figures figures = {
        {wall.mean, wall.stddev, wall.median, result_summarise(result, NATIVE_USER_TIME).mean,
         result_summarise(result, NATIVE_SYSTEM_TIME).mean, wall.min, wall.max}};

    for (size_t i = 0; i < FIGURE_COUNT; i++)
        figures.seconds[i] /= NS_PER_SECOND;
    return figures;
}

static void add_runs(json_t *object, const struct result *result)
{
    json_t *times = json_array(), *memory = json_array(), *statuses = json_array();

    for (size_t i = 0; i < result->runs.count; i++) {
        const struct result_run *run = &result->runs.items[i];

        json_array_append_new(times, json_real((double)run->elapsed_ns / NS_PER_SECOND));
        json_array_append_new(memory, json_integer(run->values[NATIVE_PEAK_MEMORY].count));
        json_array_append_new(statuses, json_integer(run->exit_status));
    }
    json_object_set_new(object, "times", times);
    json_object_set_new(object, "memory_usage_byte", memory);
    json_object_set_new(object, "exit_codes", statuses);
}

/* Without privileges, a counter gains ":u". */
static int find_metric(const struct result *result, const struct time_metric *metric)
{
    char *in_user_mode = xasprintf("%s:u", metric->event);
    int event = result_find_event(result, metric->event);

    event = event < 0 ? result_find_event(result, in_user_mode) : event;
    free(in_user_mode);
    return event >= 0 && result_summarise(result, event).count ? event : -1;
}

static void add_metric(json_t *measurements, json_t *summaries, const struct result *result,
                       const struct time_metric *metric)
{
    int event = find_metric(result, metric);

    if (event < 0)
        return;

    double scale = strcmp(metric->unit, "second") == 0 ? NS_PER_SECOND : 1;
    struct summary summary = result_summarise(result, event);

    for (size_t i = 0; i < result->runs.count; i++)
        if (result->runs.items[i].values[event].state == VALUE_COUNTED)
            json_object_set_new(json_array_get(measurements, i), metric->name,
                                json_pack("{sf ss}", "value",
                                          result_number(result, i, event) / scale, "unit",
                                          metric->unit));
    json_object_set_new(summaries, metric->name,
                        json_pack("{ss sI sf so? sf sf sf}", "unit", metric->unit, "count",
                                  (json_int_t)summary.count, "mean", summary.mean / scale, "stddev",
                                  json_real(summary.stddev / scale), "median",
                                  summary.median / scale, "min", summary.min / scale, "max",
                                  summary.max / scale));
}

static void add_measurements(json_t *object, const struct result *result)
{
    json_t *measurements = json_array(), *summaries = json_object();

    for (size_t i = 0; i < result->runs.count; i++)
        json_array_append_new(measurements,
                              json_pack("{si}", "exit_code", result->runs.items[i].exit_status));
    for (size_t i = 0; i < TIME_METRIC_COUNT; i++)
        add_metric(measurements, summaries, result, &time_metrics[i]);
    json_object_set_new(object, "name", json_text(result->command));
    json_object_set_new(object, "measurements", measurements);
    json_object_set_new(object, "summary", summaries);
}

static json_t *benchmark_to_json(const struct result *result)
{
    json_t *object = json_pack("{so}", "command", json_text(result->command));
    json_t *parameters = json_object();
    struct figures figures = figures_of(result);

    for (size_t i = 0; i < FIGURE_COUNT; i++)
        json_object_set_new(object, figure_names[i],
                            isnan(figures.seconds[i]) ? json_null()
                                                      : json_real(figures.seconds[i]));
    add_runs(object, result);
    for (size_t i = 0; i < result->settings.count; i++) {
        const struct result_fact *fact = &result->settings.items[i];

        if (time_parameter_name(fact))
            json_object_set_new(parameters, time_parameter_name(fact), json_text(fact->value));
    }
    if (json_object_size(parameters))
        json_object_set(object, "parameters", parameters);
    json_decref(parameters);
    add_measurements(object, result);
    return object;
}

void time_write_json(FILE *stream, const struct time_report *report)
{
    json_t *results = json_array(),
           *document = json_pack("{si so}", "schema_version", 2, "results", results);

    for (size_t i = 0; i < report->count; i++)
        json_array_append_new(results, benchmark_to_json(report->results[i]));
    json_dumpf(document, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(SIGNIFICANT_DIGITS));
    fputc('\n', stream);
    json_decref(document);
}

/* A spreadsheet would run it. A flag or a number, such as -O2, can do no harm and stays as it is.
 */
static bool is_formula(const char *text)
{
    return *text && (strchr("=@\t\r", *text) || (strchr("+-", *text) && strpbrk(text, "(|!")));
}

static void write_csv_cell(FILE *stream, const char *prefix, const char *text)
{
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";

    fprintf(stream, "%s%s%s", quote, !*prefix && is_formula(text) ? "'" : "", prefix);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', stream);
        fputc(*text, stream);
    }
    fputs(quote, stream);
}

/* `columns` names the parameters. A null `result` gives their headings; --reference has none. */
static void write_csv_parameters(FILE *stream, const result_facts *columns,
                                 const struct result *result)
{
    for (size_t i = 0; i < columns->count; i++) {
        const char *name = time_parameter_name(&columns->items[i]);

        if (!name)
            continue;
        fputc(',', stream);
        if (!result)
            write_csv_cell(stream, "parameter_", name);
        else if (result_find_fact(&result->settings, columns->items[i].name))
            write_csv_cell(stream, "", result_find_fact(&result->settings, columns->items[i].name));
    }
    fputc('\n', stream);
}

void time_write_csv(FILE *stream, const struct time_report *report)
{
    const result_facts *columns = &report->results[report->count - 1]->settings;

    fputs("command", stream);
    for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
        fprintf(stream, ",%s", figure_names[figure]);
    write_csv_parameters(stream, columns, NULL);
    for (size_t i = 0; i < report->count; i++) {
        struct figures figures = figures_of(report->results[i]);

        write_csv_cell(stream, "", report->results[i]->command);
        /* hyperfine writes 0 for the deviation of one run, and its readers expect a number. */
        for (size_t figure = 0; figure < FIGURE_COUNT; figure++)
            fprintf(stream, ",%.9f", isnan(figures.seconds[figure]) ? 0 : figures.seconds[figure]);
        write_csv_parameters(stream, columns, report->results[i]);
    }
}

struct markup {
    const char *opening, *divider, *closing;
    const char *row_start, *between_cells, *row_end;
    char code_mark;
};

static void write_number(FILE *stream, const struct markup *markup, int decimals, double value,
                         double spread)
{
    fprintf(stream, "%s%.*f", markup->between_cells, decimals, value);
    if (!isnan(spread))
        fprintf(stream, " ± %.*f", decimals, spread);
}

static void write_row(FILE *stream, const struct markup *markup, struct time_scale scale,
                      const struct time_entry *entry, const struct time_entry *yardstick)
{
    const struct summary *wall = &entry->wall, *base = &yardstick->wall;
    double ratio = wall->mean / base->mean;
    double ratio_spread =
        ratio * stats_combine_errors(wall->stddev / wall->mean, base->stddev / base->mean);

    fputs(markup->row_start, stream);
    markup_put_code(stream, markup->code_mark, entry->result->command);
    write_number(stream, markup, scale.decimals, wall->mean / scale.size,
                 wall->stddev / scale.size);
    write_number(stream, markup, scale.decimals, wall->min / scale.size, NAN);
    write_number(stream, markup, scale.decimals, wall->max / scale.size, NAN);
    write_number(stream, markup, 2, ratio, entry->result == yardstick->result ? NAN : ratio_spread);
    fputs(markup->row_end, stream);
}

static void write_table(FILE *stream, const struct time_report *report, struct markup markup)
{
    static const char *const headings[] = {"Mean", "Min", "Max"};
    struct time_ranking ranking = time_rank(report, TIME_BY_MEAN, report->order == TIME_ORDER_TIME);
    struct time_scale scale = time_scale_for(report->unit, ranking.entries[0].wall.mean);

    fprintf(stream, "%s| Command", markup.opening);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        fprintf(stream, "%s%s [%s]", markup.between_cells, headings[i], scale.symbol);
    fprintf(stream, "%sRelative%s%s", markup.between_cells, markup.row_end, markup.divider);
    for (size_t i = 0; i < report->count; i++)
        write_row(stream, &markup, scale, &ranking.entries[i], &ranking.yardstick);
    fputs(markup.closing, stream);
    free(ranking.entries);
}

void time_write_markdown(FILE *stream, const struct time_report *report)
{
    write_table(stream, report,
                (struct markup){"", "|:---|---:|---:|---:|---:|\n", "", "| ", " | ", " |\n", '`'});
}

void time_write_asciidoc(FILE *stream, const struct time_report *report)
{
    write_table(
        stream, report,
        (struct markup){"[cols=\"<,>,>,>,>\"]\n|===\n", "", "|===\n", "\n| ", " \n| ", " \n", '`'});
}

void time_write_orgmode(FILE *stream, const struct time_report *report)
{
    write_table(stream, report,
                (struct markup){"", "|--+--+--+--+--|\n", "", "| ", "  |  ", " |\n", '='});
}
