/* The terminal's report. Medians come first, since one disturbed run cannot move them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "report/stat/summary.h"
#include "report/time/ranking.h"
#include "result/native_events.h"
#include "result/series.h"
#include "stats/shape.h"

enum {
    HISTOGRAM_BINS = 24,
    LEAST_FOR_HISTOGRAM = 5,
    LEAST_NUMBER_WIDTH = 7,
};

struct page {
    FILE *stream;
    enum time_unit unit;
    int name_width, number_width;
};

struct number {
    char text[48];
};

static const char *colour(const struct page *page, enum colour which)
{
    return terminal_colour(page->stream, which);
}

/* Enough decimals for four digits, so that a small spread still shows. */
static struct time_scale scale_for(const struct page *page, const char *unit, double typical)
{
    struct time_scale scale = {"", 1, 0};

    if (strcmp(unit, "ns") == 0)
        scale = time_scale_for(page->unit, typical);
    else if (strcmp(unit, "bytes") == 0)
        scale =
            typical < MIB ? (struct time_scale){"KiB", KIB, 0} : (struct time_scale){"MiB", MIB, 1};
    if (scale.decimals && typical > 0)
        scale.decimals = MIN(MAX(3 - (int)floor(log10(typical / scale.size)), 1), 7);
    return scale;
}

static struct number format_number(struct time_scale scale, double value)
{
    struct number number = {"-"};

    if (scale.size == 1 && value >= 100)
        snprintf(number.text, sizeof number.text, "%s", group_digits((uint64_t)round(value)).text);
    else if (!isnan(value))
        snprintf(number.text, sizeof number.text, "%.*f",
                 scale.size == 1 ? value != round(value) : scale.decimals, value / scale.size);
    return number;
}

static const char *event_label(const struct result *result, size_t event)
{
    switch (event) {
    case NATIVE_WALL_TIME:
        return "wall time";
    case NATIVE_USER_TIME:
        return "user";
    case NATIVE_SYSTEM_TIME:
        return "sys";
    case NATIVE_PEAK_MEMORY:
        return "peak memory";
    default:
        return result->events.items[event].name;
    }
}

static struct time_scale event_scale(const struct page *page, const struct result *result,
                                     size_t event)
{
    /* User and sys are parts of the task-clock, and either may be 0. */
    size_t typical =
        event == NATIVE_USER_TIME || event == NATIVE_SYSTEM_TIME ? NATIVE_TASK_CLOCK : event;

    return scale_for(page, result->events.items[event].unit,
                     result_summarise(result, typical).median);
}

static void fit_columns(struct page *page, const struct result *result)
{
    page->name_width = 0;
    page->number_width = LEAST_NUMBER_WIDTH;
    for (size_t event = 0; event < result->events.count; event++) {
        struct number widest =
            format_number(event_scale(page, result, event), result_summarise(result, event).max);

        page->name_width = MAX(page->name_width, (int)strlen(event_label(result, event)));
        page->number_width = MAX(page->number_width, (int)strlen(widest.text));
    }
}

static void write_pair(const struct page *page, const char *left, const char *sign,
                       const char *right, bool is_last)
{
    fprintf(page->stream, " %*s %s %-*s", page->number_width, left, sign,
            is_last ? 0 : page->number_width, right);
}

static void write_event(const struct page *page, const struct result *result, size_t event)
{
    struct summary summary = result_summarise(result, event);
    struct time_scale scale = event_scale(page, result, event);
    int symbol_width = 3 + (strncmp(scale.symbol, "µ", 2) == 0); /* printf counts bytes */

    fprintf(page->stream, "  %s%-*s %-*s",
            event == NATIVE_WALL_TIME ? colour(page, COLOUR_BOLD) : "", page->name_width,
            event_label(result, event), symbol_width, summary.count ? scale.symbol : "");
    if (summary.count == 0) {
        fprintf(page->stream, "  %s\n",
                stat_unknown_text(result->runs.items[0].values[event].state));
        return;
    }
    write_pair(page, format_number(scale, summary.median).text, "±",
               format_number(scale, summary.count > 1 ? summary.mad : NAN).text, false);
    fputs(colour(page, COLOUR_RESET), page->stream);
    write_pair(page, format_number(scale, summary.mean).text, "±",
               format_number(scale, summary.stddev).text, false);
    write_pair(page, format_number(scale, summary.min).text, "…",
               format_number(scale, summary.max).text, true);
    if (summary.count < result->runs.count)
        fprintf(page->stream, "  (%zu runs)", summary.count);
    fputc('\n', page->stream);
}

/* Outliers are left off, or they would squeeze all else into one bar. */
static void write_histogram(const struct page *page, const struct result *result,
                            const struct summary *wall, struct time_scale scale)
{
    static const char *const bars[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    struct series times = result_series(result, NATIVE_WALL_TIME);
    size_t bins[HISTOGRAM_BINS] = {0}, tallest = 1, shown = 0;
    double low = wall->median, high = wall->median;

    for (size_t i = 0; i < times.count; i++) {
        if (!stats_is_outlier(wall, times.values[i])) {
            low = fmin(low, times.values[i]);
            high = fmax(high, times.values[i]);
            times.values[shown++] = times.values[i];
        }
    }
    for (size_t i = 0; i < shown; i++) {
        size_t *bin = &bins[(size_t)((times.values[i] - low) / (high - low + 1) * HISTOGRAM_BINS)];

        ++*bin;
        tallest = MAX(tallest, *bin);
    }
    fprintf(page->stream, "  %s %s ", format_number(scale, low).text, scale.symbol);
    for (size_t i = 0; i < HISTOGRAM_BINS; i++)
        fputs(bars[(bins[i] * (COUNT_OF(bars) - 1) + tallest - 1) / tallest], page->stream);
    fprintf(page->stream, " %s %s", format_number(scale, high).text, scale.symbol);
    if (shown < times.count)
        fprintf(page->stream, ", and %zu far outside", times.count - shown);
    fputc('\n', page->stream);
    free(times.values);
}

static void write_distribution(const struct page *page, const struct result *result)
{
    struct summary wall = result_summarise(result, NATIVE_WALL_TIME);
    struct time_scale scale = event_scale(page, result, NATIVE_WALL_TIME);

    fprintf(page->stream, "  %zu run%s", wall.count, wall.count == 1 ? "" : "s");
    if (result->uses_shell)
        fputs(" under a shell, whose start is included", page->stream);
    if (!isnan(wall.median_interval.low))
        fprintf(page->stream, "; 95%% interval of the median: %s … %s %s",
                format_number(scale, wall.median_interval.low).text,
                format_number(scale, wall.median_interval.high).text, scale.symbol);
    fputc('\n', page->stream);
    if (wall.count >= LEAST_FOR_HISTOGRAM)
        write_histogram(page, result, &wall, scale);
}

/* With its parameters, if another command has the same name. */
static void write_name(const struct page *page, const struct time_report *report,
                       const struct result *result)
{
    size_t namesakes = 0;

    terminal_put_text(page->stream, result->command);
    for (size_t i = 0; i < report->count; i++)
        namesakes += strcmp(report->results[i]->command, result->command) == 0;
    for (size_t i = 0; namesakes > 1 && i < result->settings.count; i++) {
        const struct result_fact *fact = &result->settings.items[i];

        if (time_parameter_name(fact)) {
            fprintf(page->stream, " (%s = ", time_parameter_name(fact));
            terminal_put_text(page->stream, fact->value);
            fputc(')', page->stream);
        }
    }
}

static void write_caveat(FILE *stream, const struct result_caveat *caveat)
{
    bool is_note = strcmp(caveat->kind, "known-overcounts") == 0;

    fprintf(stream, "  %s%s:%s %s\n", terminal_colour(stream, is_note ? COLOUR_DIM : COLOUR_YELLOW),
            is_note ? "Note" : "Warning", terminal_colour(stream, COLOUR_RESET), caveat->text);
}

static void write_benchmark(struct page *page, const struct time_report *report, size_t index)
{
    const struct result *result = report->results[index];

    fit_columns(page, result);
    fprintf(page->stream, "%s%sBenchmark %zu:%s ", index ? "\n" : "", colour(page, COLOUR_BOLD),
            index + 1, colour(page, COLOUR_RESET));
    write_name(page, report, result);
    fprintf(page->stream, "\n%s%*s", colour(page, COLOUR_DIM), page->name_width + 6, "");
    write_pair(page, "median", "±", "MAD", false);
    write_pair(page, "mean", "±", "stddev", false);
    write_pair(page, "min", "…", "max", true);
    fprintf(page->stream, "%s\n", colour(page, COLOUR_RESET));
    for (size_t event = 0; event < result->events.count; event++)
        write_event(page, result, event);
    write_distribution(page, result);
    for (size_t i = 0; i < result->caveats.count; i++)
        write_caveat(page->stream, &result->caveats.items[i]);
}

static void write_ratio(const struct page *page, const struct time_report *report,
                        const struct time_entry *other, const struct time_entry *yardstick)
{
    bool is_faster = yardstick->wall.median <= other->wall.median;
    const struct summary *slow = is_faster ? &other->wall : &yardstick->wall;
    const struct summary *fast = is_faster ? &yardstick->wall : &other->wall;
    struct interval interval = stats_median_ratio_interval(slow, fast);
    bool is_clear = interval.low > 1;

    fprintf(page->stream, "  %s%7.3f%s times %s than ",
            is_clear ? colour(page, is_faster ? COLOUR_GREEN : COLOUR_RED) : "",
            slow->median / fast->median, colour(page, COLOUR_RESET),
            is_faster ? "faster" : "slower");
    write_name(page, report, other->result);
    if (isnan(interval.low))
        fputs("  (too few runs for an interval)\n", page->stream);
    else
        fprintf(page->stream, "  (95%%: %.3f … %.3f%s)\n", interval.low, interval.high,
                is_clear ? "" : ", so it may be noise");
}

static void write_summary(const struct page *page, const struct time_report *report)
{
    struct time_ranking ranking =
        time_rank(report, TIME_BY_MEDIAN, report->order != TIME_ORDER_COMMAND);

    fprintf(page->stream, "\n%sSummary%s, by median wall time\n  ", colour(page, COLOUR_BOLD),
            colour(page, COLOUR_RESET));
    write_name(page, report, ranking.yardstick.result);
    fputs(" ran\n", page->stream);
    for (size_t i = 0; i < report->count; i++)
        if (ranking.entries[i].result != ranking.yardstick.result)
            write_ratio(page, report, &ranking.entries[i], &ranking.yardstick);
    free(ranking.entries);
}

void time_write_text(FILE *stream, const struct time_report *report)
{
    struct page page = {.stream = stream, .unit = report->unit};

    for (size_t i = 0; i < report->count; i++)
        write_benchmark(&page, report, i);
    if (report->count > 1)
        write_summary(&page, report);
}

void time_write_caveats(FILE *stream, const struct time_report *report)
{
    const struct page page = {.stream = stream};

    for (size_t i = 0; i < report->count; i++) {
        const struct result *result = report->results[i];

        if (result->caveats.count) {
            write_name(&page, report, result);
            fputs(":\n", stream);
        }
        for (size_t caveat = 0; caveat < result->caveats.count; caveat++)
            write_caveat(stream, &result->caveats.items[caveat]);
    }
}
