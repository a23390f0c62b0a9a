#include "report/compare/outline.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "report/time/ranking.h"

struct phrase {
    char text[128];
};

struct outline {
    FILE *stream;
    const struct medium *medium;
};

#define ADD_CELL(table, tone, ...)                                                                 \
    VECTOR_PUSH(&(table)->cells, (struct cell){xasprintf(__VA_ARGS__), tone})

#define PHRASE(phrase, ...) snprintf((phrase).text, sizeof(phrase).text, __VA_ARGS__)

/* Two digits that matter, however small the share is. */
static int percent_decimals(double share)
{
    double size = fabs(share) * 100;

    return size == 0 ? 0 : size >= 10 ? 1 : (int)fmin(fmax(2, 1 - floor(log10(size))), 9);
}

static struct phrase percent(double share, bool has_sign)
{
    struct phrase phrase = {"-"};

    if (isinf(share))
        PHRASE(phrase, "%s∞", has_sign ? "+" : "");
    else if (!isnan(share))
        PHRASE(phrase, has_sign && share != 0 ? "%+.*f%%" : "%.*f%%", percent_decimals(share),
               share ? share * 100 : 0);
    return phrase;
}

static struct phrase spread_phrase(double spread)
{
    return spread > 0 && spread < 1e-5 ? (struct phrase){"<0.001%"} : percent(spread, false);
}

static struct phrase interval_phrase(struct interval interval)
{
    struct phrase phrase = {"-"};

    if (!isnan(interval.low))
        PHRASE(phrase, "%.50s to %.50s", percent(interval.low, true).text,
               percent(interval.high, true).text);
    return phrase;
}

/* Rounded up, so that it is still a bound. */
static struct phrase bound_phrase(struct interval interval)
{
    double bound = fmax(-interval.low, interval.high), scale = pow(10, percent_decimals(bound) + 2);

    return percent(ceil(bound * scale - 1e-6) / scale, false);
}

static struct phrase value_phrase(const struct event_change *change, enum side side)
{
    double value = change->typical[side];
    struct time_scale time = time_scale_for(TIME_UNIT_AUTO, change->typical[SIDE_B]);
    struct phrase phrase = {"-"};

    if (isnan(value))
        return phrase;
    if (strcmp(change->event->unit, "ns") == 0)
        PHRASE(phrase, "%.3f %s", value / time.size, time.symbol);
    else if (strcmp(change->event->unit, "bytes") == 0)
        PHRASE(phrase, "%.1f MiB", value / MIB);
    else if (value < 100 && value != round(value))
        PHRASE(phrase, "%.1f", value);
    else
        PHRASE(phrase, "%s", group_digits((uint64_t)round(value)).text);
    return phrase;
}

static const char *event_label(const struct event_change *change)
{
    return strcmp(change->event->name, "duration_time") == 0 ? "wall time" : change->event->name;
}

static enum tone tone_of(const struct event_change *change)
{
    static const enum tone tones[] = {
        [VERDICT_NONE] = TONE_FAINT,  [VERDICT_SAME] = TONE_PLAIN,      [VERDICT_SLOWER] = TONE_BAD,
        [VERDICT_FASTER] = TONE_GOOD, [VERDICT_UNCLEAR] = TONE_WARNING,
    };

    return tones[change->verdict];
}

static struct table start_table(const char *kinds, const char *const *headings)
{
    struct table table = {.kinds = kinds, .columns = strlen(kinds)};

    for (size_t i = 0; i < table.columns; i++)
        ADD_CELL(&table, TONE_FAINT, "%s", headings[i]);
    return table;
}

static void finish_table(const struct outline *outline, struct table *table)
{
    if (table->cells.count > table->columns)
        outline->medium->table(outline->stream, table);
    for (size_t i = 0; i < table->cells.count; i++)
        free(table->cells.items[i].text);
    free(table->cells.items);
}

static void add_change(struct table *table, const struct comparison *comparison,
                       const struct event_change *change)
{
    enum tone tone = tone_of(change);

    ADD_CELL(table, TONE_PLAIN, "%s%s", event_label(change),
             change->event->simulated ? " (simulated)" : "");
    ADD_CELL(table, TONE_PLAIN, "%s", value_phrase(change, SIDE_A).text);
    ADD_CELL(table, TONE_PLAIN, "%s", value_phrase(change, SIDE_B).text);
    ADD_CELL(table, tone, "%s", percent(change->estimate.change, true).text);
    ADD_CELL(table, TONE_PLAIN, "%s", interval_phrase(change->estimate.interval).text);
    if (comparison->name)
        ADD_CELL(table, TONE_FAINT, "%zu", change->samples[SIDE_B].count);
    else
        ADD_CELL(table, TONE_FAINT, "%s", spread_phrase(change->spread[SIDE_A]).text);
    ADD_CELL(table, TONE_FAINT, "%s", spread_phrase(change->spread[SIDE_B]).text);
    if (change->over_limit)
        ADD_CELL(table, TONE_BAD, "SLOWER, above %g%%", comparison->limit * 100);
    else
        ADD_CELL(table, tone, "%s",
                 comparison->name && !change->verdict ? "added" : verdict_name(change->verdict));
}

static void write_line(const struct outline *outline, enum tone tone, char *text)
{
    outline->medium->line(outline->stream, tone, text, NULL);
    free(text);
}

static void write_functions(const struct outline *outline, const struct comparison *comparison)
{
    const struct profile *profile = comparison->sides[SIDE_B].profile;
    double total = (double)profile_total(comparison->sides[SIDE_A].profile, 0);
    bool is_suite = comparison->name;
    struct table table =
        start_table("nnnnc", (const char *[]){"change", "of the whole", is_suite ? "baseline" : "A",
                                              is_suite ? "now" : "B", "function"});

    for (size_t i = 0; i < comparison->functions.count; i++) {
        const struct function_change *function = &comparison->functions.items[i];
        uint64_t a = function->cost[SIDE_A], b = function->cost[SIDE_B];

        ADD_CELL(&table, b > a ? TONE_BAD : TONE_GOOD, "%s%c%s", function->was_unlisted ? "≥ " : "",
                 b > a ? '+' : '-', group_digits(MAX(a, b) - MIN(a, b)).text);
        ADD_CELL(&table, TONE_PLAIN, "%s", percent(((double)b - (double)a) / total, true).text);
        ADD_CELL(&table, TONE_PLAIN, "%s%s", function->was_unlisted ? "≤ " : "",
                 group_digits(a).text);
        ADD_CELL(&table, TONE_PLAIN, "%s", group_digits(b).text);
        ADD_CELL(&table, TONE_PLAIN, "%s", function->name);
    }
    write_line(outline, TONE_PLAIN,
               xasprintf("Functions whose own %s changed most, at seed %" PRIu64 ":",
                         profile->result.events.items[0].name, profile->result.runs.items[0].seed));
    finish_table(outline, &table);
}

static void write_differences(const struct outline *outline, const string_list *differences)
{
    char *joined = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&joined, &length);

    for (size_t i = 0; i < differences->count; i++)
        fprintf(stream, "%s%s", i ? ", " : "", differences->items[i]);
    fclose(stream);
    write_line(outline, TONE_PLAIN, xasprintf("Inputs that differ: %s.", joined));
    free(joined);
}

static bool shows_differences(const struct comparison *comparison)
{
    return comparison->differences.count &&
           (!comparison->name || comparison->changes.items[0].verdict != VERDICT_SAME ||
            comparison_is_over_limit(comparison));
}

static void write_details(const struct outline *outline, const struct comparison *comparison)
{
    bool has_pictures = outline->medium->pictures && comparison->state == COMPARISON_MADE;

    if (comparison->name && (has_pictures || comparison->failure || comparison->functions.count ||
                             shows_differences(comparison) || comparison->warnings.count))
        outline->medium->heading(outline->stream, comparison->name);
    if (comparison->failure)
        outline->medium->verbatim(outline->stream, comparison->failure);
    if (comparison->functions.count)
        write_functions(outline, comparison);
    if (shows_differences(comparison))
        write_differences(outline, &comparison->differences);
    for (size_t i = 0; i < comparison->warnings.count; i++)
        write_line(outline, TONE_WARNING, xasprintf("Warning: %s.", comparison->warnings.items[i]));
    if (has_pictures)
        outline->medium->pictures(outline->stream, comparison);
}

static struct phrase claim(const struct event_change *change)
{
    struct change_estimate estimate = change->estimate;
    struct phrase phrase = {"Unclear whether B is slower or faster than A"};

    if (change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER)
        PHRASE(phrase, "B is %s than A", verdict_name(change->verdict));
    else if (change->verdict == VERDICT_SAME && !estimate.interval.low && !estimate.interval.high)
        PHRASE(phrase, "No difference");
    else if (change->verdict == VERDICT_SAME)
        PHRASE(phrase, "No difference within ±%.50s", bound_phrase(estimate.interval).text);
    return phrase;
}

static void write_pair_verdict(const struct outline *outline, const struct comparison *comparison)
{
    const struct event_change *change = &comparison->changes.items[0];
    size_t count = MIN(change->samples[SIDE_A].count, change->samples[SIDE_B].count);
    struct phrase limit = {""};

    if (!isnan(comparison->limit))
        PHRASE(limit, " %s the limit of %g%%.",
               comparison_is_over_limit(comparison) ? "FAILED: above" : "Not shown to be above",
               comparison->limit * 100);

    char *text = xasprintf("%s: %s %s (95%% interval %s; %zu %s%s).%s", claim(change).text,
                           percent(change->estimate.change, true).text, event_label(change),
                           isnan(change->estimate.interval.low)
                               ? "unknown"
                               : interval_phrase(change->estimate.interval).text,
                           count, comparison->sample_name, count == 1 ? "" : "s", limit.text);

    outline->medium->verdict(
        outline->stream, comparison_is_over_limit(comparison) ? TONE_BAD : tone_of(change), text);
    free(text);
}

static void write_pair(const struct outline *outline, const struct comparison *comparison)
{
    struct table table =
        start_table("wnnnnnnw", (const char *[]){"event", "A", "B", "change", "95% interval",
                                                 "spread of A", "of B", "verdict"});

    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct result *result = &comparison->sides[side].result;
        struct phrase label;

        PHRASE(label, "%c%s: ", "AB"[side], result -> uses_shell ? ", under a shell" : "");
        outline->medium->line(outline->stream, TONE_PLAIN, label.text, result->command);
    }
    for (size_t i = 0; i < comparison->changes.count; i++)
        add_change(&table, comparison, &comparison->changes.items[i]);
    finish_table(outline, &table);
    write_details(outline, comparison);
}

static void write_tally(FILE *stream, const struct comparison_report *report)
{
    static const char *const outcomes[] = {"failed",  "slower", "faster", "no difference",
                                           "unclear", "added",  "removed"};
    const char *separator = ": ";

    fprintf(stream, "%zu benchmark%s", report->comparisons.count,
            report->comparisons.count == 1 ? "" : "s");
    for (size_t kind = 0; kind < COUNT_OF(outcomes); kind++) {
        size_t count = 0;

        for (size_t i = 0; i < report->comparisons.count; i++)
            count += strcmp(comparison_outcome(report->comparisons.items[i]), outcomes[kind]) == 0;
        if (count)
            fprintf(stream, "%s%zu %s", separator, count, outcomes[kind]);
        separator = count ? ", " : separator;
    }
    fputc('.', stream);
}

static void write_suite_verdict(const struct outline *outline,
                                const struct comparison_report *report)
{
    size_t failed = 0, over = 0, compared = 0, length = 0;
    struct change_estimate mean = comparison_report_mean(report, &compared);
    char *text = NULL;
    FILE *stream = open_memstream(&text, &length);

    for (size_t i = 0; i < report->comparisons.count; i++) {
        failed += report->comparisons.items[i]->failure != NULL;
        over += comparison_is_over_limit(report->comparisons.items[i]);
    }
    if (over)
        fprintf(stream, "FAILED: %zu above the limit. ", over);
    else if (failed)
        fprintf(stream, "FAILED: %zu could not be measured. ", failed);
    else if (!report->is_update)
        fputs("Passed. ", stream);
    write_tally(stream, report);
    if (compared > 1)
        fprintf(stream, " Geometric mean %s (%s).", percent(mean.change, true).text,
                interval_phrase(mean.interval).text);
    fclose(stream);
    outline->medium->verdict(outline->stream, over || failed ? TONE_BAD : TONE_GOOD, text);
    free(text);
}

static void write_suite(const struct outline *outline, const struct comparison_report *report)
{
    struct table table = start_table(
        "cwnnnnnnw", (const char *[]){"benchmark", "event", "baseline", "now", "change",
                                      "joint 95% interval", "seeds", "spread", "verdict"});

    for (size_t i = 0; i < report->comparisons.count; i++) {
        const struct comparison *comparison = report->comparisons.items[i];

        for (size_t event = 0; event < comparison->changes.count; event++) {
            ADD_CELL(&table, TONE_PLAIN, "%s", comparison->name);
            add_change(&table, comparison, &comparison->changes.items[event]);
        }
        if (comparison->changes.count)
            continue;
        for (size_t column = 0; column < table.columns - 1; column++)
            ADD_CELL(&table, TONE_PLAIN, "%s", column ? "" : comparison->name);
        ADD_CELL(&table, comparison->failure ? TONE_BAD : TONE_WARNING, "%s",
                 comparison_outcome(comparison));
    }
    finish_table(outline, &table);
    for (size_t i = 0; i < report->comparisons.count; i++)
        write_details(outline, report->comparisons.items[i]);
}

static void write_verdict(const struct outline *outline, const struct comparison_report *report)
{
    if (report->is_suite)
        write_suite_verdict(outline, report);
    else
        write_pair_verdict(outline, report->comparisons.items[0]);
}

void compare_outline(FILE *stream, const struct comparison_report *report,
                     const struct medium *medium)
{
    const struct outline outline = {stream, medium};

    if (medium->verdict_comes_first)
        write_verdict(&outline, report);
    if (report->is_suite)
        write_suite(&outline, report);
    else
        write_pair(&outline, report->comparisons.items[0]);
    if (!medium->verdict_comes_first)
        write_verdict(&outline, report);
}
