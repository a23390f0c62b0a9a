/* The counts of `steady stat`, in perf's layout for people. */
#include "report/stat/stat.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "report/stat/summary.h"

enum {
    VALUE_WIDTH = 18,
    NAME_WIDTH = 26,
};

static struct grouped_digits format_value(const struct result *result, size_t event,
                                          struct result_value value, struct stat_style style)
{
    return stat_format(value, stat_unit(result, event), !style.plain_numbers);
}

static void write_heading(FILE *stream, const struct result *result, struct stat_style style)
{
    fputs("\n Performance counter stats for '", stream);
    terminal_put_text(stream, result->command);
    fputc('\'', stream);
    if (style.repeated)
        fprintf(stream, " (%zu run%s)", result->runs.count, result->runs.count == 1 ? "" : "s");
    fputs(":\n\n", stream);
}

static int column_width(const struct result *result, size_t event)
{
    return MAX(VALUE_WIDTH, (int)strlen(result->events.items[event].name) + 2);
}

static void write_name_headings(FILE *stream, bool threads)
{
    fprintf(stream, "     pid%s  program%s%s\n", threads ? "     tid" : "",
            threads ? " (thread)" : "", terminal_colour(stream, COLOUR_RESET));
}

static void write_row_name(FILE *stream, const struct result_row *row, bool threads)
{
    fprintf(stream, " %7d", row->pid);
    if (threads)
        fprintf(stream, " %7d", row->tid);
    fputs("  ", stream);
    terminal_put_text(stream, row->program);
    if (threads && *row->thread_name && strcmp(row->thread_name, row->program) != 0) {
        fputs(" (", stream);
        terminal_put_text(stream, row->thread_name);
        fputc(')', stream);
    }
    fputc('\n', stream);
}

static void write_rows(FILE *stream, const struct result *result, struct stat_style style)
{
    stat_row_list rows = stat_rows_create(result, style.rows);
    bool threads = style.rows == STAT_PER_THREAD;

    fputs(terminal_colour(stream, COLOUR_DIM), stream);
    for (size_t event = 0; event < result->events.count; event++)
        fprintf(stream, "%*s", column_width(result, event), result->events.items[event].name);
    write_name_headings(stream, threads);
    for (const struct result_row *row = rows.items; row < rows.items + rows.count; row++) {
        for (size_t event = 0; event < result->events.count; event++)
            fprintf(stream, "%*s", column_width(result, event),
                    format_value(result, event, row->values[event], style).text);
        write_row_name(stream, row, threads);
    }
    fputc('\n', stream);
    stat_rows_free(&rows);
}

static void write_regions(FILE *stream, const struct result *result, struct stat_style style)
{
    const struct result_run *run = &result->runs.items[0];

    fprintf(stream, "\n%s", terminal_colour(stream, COLOUR_DIM));
    for (size_t event = 0; event < result->events.count; event++)
        fprintf(stream, "%*s", column_width(result, event), result->events.items[event].name);
    fprintf(stream, "     entries  region%s\n", terminal_colour(stream, COLOUR_RESET));
    for (size_t i = 0; i < run->regions.count; i++) {
        const struct result_region *region = &run->regions.items[i];

        for (size_t event = 0; event < result->events.count; event++)
            fprintf(stream, "%*s", column_width(result, event),
                    format_value(result, event, region->values[event], style).text);
        fprintf(stream, " %11s  ",
                stat_format(result_counted(region->entries), "", !style.plain_numbers).text);
        terminal_put_text(stream, region->name);
        fputc('\n', stream);
    }
}

static int unit_width(const struct result *result)
{
    size_t width = strlen("msec");

    for (size_t event = 0; event < result->events.count; event++)
        width = MAX(width, strlen(stat_unit(result, event)));
    return (int)width;
}

static void write_total(FILE *stream, const struct result *result, size_t index,
                        struct stat_style style)
{
    const struct result_event *event = &result->events.items[index];
    struct stat_summary summary = stat_summarise(result, index);
    bool has_spread = style.repeated && summary.mean.state == VALUE_COUNTED;
    const char *note = event->simulated ? "# simulated" : "";

    fprintf(stream, "%s%*s%s %-*s %-*s", terminal_colour(stream, COLOUR_BOLD), VALUE_WIDTH,
            format_value(result, index, summary.mean, style).text,
            terminal_colour(stream, COLOUR_RESET), unit_width(result), stat_unit(result, index),
            *note || has_spread ? NAME_WIDTH : 0, event->name);
    fputs(note, stream);
    if (has_spread)
        fprintf(stream, "%*s( +-%6.2f%% )", 14 - (int)strlen(note), "", summary.error_percent);
    fputc('\n', stream);
}

static double seconds(double ns)
{
    return ns / NS_PER_SECOND;
}

static void write_cycle_parts(FILE *stream, const struct result_run *run, struct stat_style style)
{
    double total = (double)result_run_cycles(run);

    fputs("\n Where the modelled cycles went:\n", stream);
    for (enum cycle_part part = 0; part < CYCLE_PART_COUNT; part++)
        if ((double)run->cycle_parts[part] >= total / 2000)
            fprintf(
                stream, "%*s %5.1f%%  %s\n", VALUE_WIDTH,
                stat_format(result_counted(run->cycle_parts[part]), "", !style.plain_numbers).text,
                100 * (double)run->cycle_parts[part] / total, cycle_part_label(part));
}

static void write_virtual_times(FILE *stream, const struct result *result)
{
    const struct result_run *run = &result->runs.items[0];
    double spinning_ns = (double)run->times_ns[ACTIVITY_SPINNING];
    double busy_ns = (double)run->times_ns[ACTIVITY_RUNNING] + spinning_ns;

    fprintf(stream, "%*.9f seconds on the virtual clock\n", VALUE_WIDTH,
            seconds((double)run->virtual_ns));
    if (busy_ns > 0)
        fprintf(stream, "%*.3f of %s cores used\n", VALUE_WIDTH, busy_ns / (double)run->virtual_ns,
                result_find_fact(&result->settings, "cores") ?: "its");
    if (spinning_ns * 1000 > busy_ns)
        fprintf(stream, "%*.9f seconds on them spent spinning\n", VALUE_WIDTH,
                seconds(spinning_ns));
}

static void write_activities(FILE *stream, const struct result *result, struct stat_style style)
{
    enum {
        WIDTH = 11
    };
    stat_row_list rows = stat_rows_create(result, style.rows);

    fprintf(stream, "\n Milliseconds on a core, waiting for something, and asleep:\n%s",
            terminal_colour(stream, COLOUR_DIM));
    for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        fprintf(stream, "%*s", WIDTH, activity_key(activity));
    write_name_headings(stream, style.rows == STAT_PER_THREAD);
    for (const struct result_row *row = rows.items; row < rows.items + rows.count; row++) {
        for (enum activity activity = 0; activity < ACTIVITY_COUNT; activity++)
            fprintf(stream, " %*.3f", WIDTH - 1, (double)row->times_ns[activity] / NS_PER_MS);
        write_row_name(stream, row, style.rows == STAT_PER_THREAD);
    }
    stat_rows_free(&rows);
}

static void write_times(FILE *stream, const struct result *result, struct stat_style style)
{
    struct stat_summary elapsed = stat_summarise_elapsed(result);
    double mean_s = seconds((double)elapsed.mean.count);

    fputc('\n', stream);
    for (size_t i = 0; style.list_times && i < result->runs.count; i++)
        fprintf(stream, "%*.9f seconds in run %zu\n", VALUE_WIDTH,
                seconds((double)result->runs.items[i].elapsed_ns), i + 1);
    write_virtual_times(stream, result);
    if (style.repeated)
        fprintf(stream, "%*.6f +- %.6f seconds time elapsed  ( +-%6.2f%% )\n\n", VALUE_WIDTH,
                mean_s, mean_s * elapsed.error_percent / 100, elapsed.error_percent);
    else
        fprintf(stream, "%*.9f seconds time elapsed\n\n", VALUE_WIDTH, mean_s);
}

bool stat_needs_verdict(const struct result *result)
{
    return result->caveats.count || !result_runs_agree(result);
}

static bool is_repeatable(const struct result *result)
{
    for (size_t i = 0; i < result->caveats.count; i++)
        if (!result_caveat_is_of_scope(&result->caveats.items[i]))
            return false;
    return result_runs_agree(result);
}

static void write_disagreement(FILE *stream, const struct result *result)
{
    fprintf(stream, "the %zu runs differ", result->runs.count);
    for (size_t event = 0; event < result->events.count; event++) {
        struct stat_summary summary = stat_summarise(result, event);

        if (summary.least != summary.most) {
            fprintf(stream, " (%s from %s to %s)", result->events.items[event].name,
                    group_digits(summary.least).text, group_digits(summary.most).text);
            break;
        }
    }
    fputs("; 'steady verify' finds the cause\n", stream);
}

void stat_write_verdict(FILE *stream, const struct result *result, const char *prefix)
{
    const char *reset = terminal_colour(stream, COLOUR_RESET);
    const char *yellow = terminal_colour(stream, COLOUR_YELLOW);
    size_t runs = result->runs.count;

    if (is_repeatable(result)) {
        fprintf(stream, "%s%sRepeatable%s: ", prefix, terminal_colour(stream, COLOUR_GREEN), reset);
        if (runs > 1)
            fprintf(stream, "all %zu runs agreed", runs);
        else
            fputs("the same inputs give the same counts", stream);
        fprintf(stream, " (seed %" PRIu64 ", model %u)\n", result->runs.items[0].seed,
                result->model);
    }
    for (size_t i = 0; i < result->caveats.count; i++) {
        fprintf(stream, "%s%s%s%s: ", prefix, yellow,
                result_caveat_label(&result->caveats.items[i]), reset);
        terminal_put_text(stream, result->caveats.items[i].text);
        fputc('\n', stream);
    }
    if (!result_runs_agree(result)) {
        fprintf(stream, "%s%sNot repeatable%s: ", prefix, yellow, reset);
        write_disagreement(stream, result);
    } else if (runs > 1 && !is_repeatable(result)) {
        fprintf(stream, "%sEven so, all %zu runs agreed.\n", prefix, runs);
    }
}

static void write_choice(FILE *stream, const struct result *result, const char *setting,
                         const char *before, const char *after)
{
    const char *name = result_find_fact(&result->settings, setting);

    if (name) {
        fprintf(stream, " %s '", before);
        terminal_put_text(stream, name);
        fprintf(stream, "' %s.\n", after);
    }
}

static void write_window(FILE *stream, const struct result *result)
{
    const char *skip = result_find_fact(&result->settings, "skip");
    const char *count = result_find_fact(&result->settings, "count");

    if (skip || count)
        fprintf(stream, " Only a window was counted: %s instructions after the first %s.\n",
                count ? group_digits(strtoull(count, NULL, 10)).text : "all",
                group_digits(strtoull(skip ?: "0", NULL, 10)).text);
}

void stat_write_notes(FILE *stream, const struct result *result)
{
    int exit_status = result->runs.items[result->runs.count - 1].exit_status;
    size_t unsupported = 0;

    write_choice(stream, result, "only", "Only processes that ran", "were counted");
    write_choice(stream, result, "function", "Only the function", "and what it calls were counted");
    write_choice(stream, result, "region", "Only the region", "was counted");
    write_window(stream, result);
    if (result->uses_shell)
        fputs(" The command ran under a shell, whose work is counted too.\n", stream);
    if (exit_status)
        fprintf(stream, " The command ended with status %d.\n", exit_status);
    for (size_t event = 0; event < result->events.count; event++)
        if (result->runs.items[0].values[event].state == VALUE_NOT_SUPPORTED)
            fprintf(stream, "%s%s",
                    unsupported++ ? "," : " Only a native run has these: steady time -e ",
                    result->events.items[event].name);
    if (unsupported)
        fputc('\n', stream);
}

void stat_write_text(FILE *stream, const struct result *result, struct stat_style style)
{
    write_heading(stream, result, style);
    if (style.rows != STAT_TOTALS)
        write_rows(stream, result, style);
    for (size_t event = 0; event < result->events.count; event++)
        write_total(stream, result, event, style);
    if (result_run_cycles(&result->runs.items[0]))
        write_cycle_parts(stream, &result->runs.items[0], style);
    if (result->runs.items[0].regions.count)
        write_regions(stream, result, style);
    if (style.rows != STAT_TOTALS && result->runs.items[0].times_ns[ACTIVITY_RUNNING])
        write_activities(stream, result, style);
    write_times(stream, result, style);
    stat_write_verdict(stream, result, " ");
    stat_write_notes(stream, result);
    fputs(style.notes ?: "", stream);
    fputc('\n', stream);
}
