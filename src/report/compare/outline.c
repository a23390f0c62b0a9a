#include "report/compare/outline.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "report/compare/compare.h"
#include "report/compare/parts.h"
#include "report/time/ranking.h"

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

static struct phrase value_phrase(const struct comparison *comparison,
                                  const struct event_change *change, enum side side)
{
    bool is_exact = comparison->sides[SIDE_B].result.kind == RESULT_EXACT;
    double value = change->typical[side];
    struct time_scale time = time_scale_for(TIME_UNIT_AUTO, change->typical[SIDE_B]);
    struct phrase phrase = {"-"};

    if (isnan(value))
        return phrase;
    if (strcmp(change->event->unit, "ns") == 0 && change->typical[SIDE_B] < NS_PER_US)
        PHRASE(phrase, "%.3f ns", value);
    else if (strcmp(change->event->unit, "ns") == 0)
        PHRASE(phrase, "%.3f %s", value / time.size, time.symbol);
    else if (strcmp(change->event->unit, "bytes") == 0 && !is_exact)
        PHRASE(phrase, "%.1f MiB", value / MIB);
    else
        phrase = number_phrase(value, change->event->is_metric);
    return phrase;
}

const char *change_label(const struct comparison *comparison, const struct event_change *change)
{
    if (strcmp(change->event->name, "duration_time") != 0)
        return change->event->name;
    if (change->event->is_metric || change->event->simulated)
        return change->event->is_metric ? "time" : "modelled time";
    return comparison->sides[SIDE_B].result.kind == RESULT_EXACT ? "virtual time" : "wall time";
}

static bool is_of_memory(const struct event_change *change)
{
    return strcmp(change->event->unit, "bytes") == 0 ||
           strncmp(change->event->name, "heap-", strlen("heap-")) == 0;
}

static const char *verdict_word(const struct event_change *change)
{
    if (is_of_memory(change) && change_has_direction(change))
        return change->verdict == VERDICT_SLOWER ? "more" : "less";
    return verdict_name(change->verdict);
}

static enum tone tone_of(const struct event_change *change)
{
    static const enum tone tones[] = {
        [VERDICT_NONE] = TONE_FAINT,      [VERDICT_SAME] = TONE_PLAIN,
        [VERDICT_SLOWER] = TONE_BAD,      [VERDICT_FASTER] = TONE_GOOD,
        [VERDICT_UNCLEAR] = TONE_WARNING, [VERDICT_MOVED] = TONE_FAINT,
        [VERDICT_CHANGED] = TONE_WARNING,
    };

    return change->is_overruled ? TONE_FAINT : tones[change->verdict];
}

static void add_change(struct table *table, const struct comparison *comparison,
                       const struct event_change *change)
{
    enum tone tone = tone_of(change);

    ADD_CELL(table, TONE_PLAIN, "%s%s", change_label(comparison, change),
             change->event->simulated && !*change->event->unit ? " (simulated)" : "");
    ADD_CELL(table, TONE_PLAIN, "%s", value_phrase(comparison, change, SIDE_A).text);
    ADD_CELL(table, TONE_PLAIN, "%s", value_phrase(comparison, change, SIDE_B).text);
    ADD_CELL(table, tone, "%s", percent(change->estimate.change, true).text);
    ADD_CELL(table, TONE_PLAIN, "%s", interval_phrase(change->estimate.interval).text);
    if (comparison->name)
        ADD_CELL(table, TONE_FAINT, "%zu", change->samples[SIDE_B].count);
    else
        ADD_CELL(table, TONE_FAINT, "%s", spread_phrase(change->spread[SIDE_A]).text);
    ADD_CELL(table, TONE_FAINT, "%s", spread_phrase(change->spread[SIDE_B]).text);
    if (change->is_overruled && change_has_direction(change))
        ADD_CELL(table, tone, "%s; time decides", change->estimate.change > 0 ? "more" : "fewer");
    else if (change->over_limit && comparison->is_strict)
        ADD_CELL(table, TONE_BAD, "DIFFERS");
    else if (change->over_limit)
        ADD_CELL(table, TONE_BAD, "%s, above %g%%",
                 change->event->is_metric ? "WORSE"
                 : is_of_memory(change)   ? "MORE"
                                          : "SLOWER",
                 change->limit * 100);
    else if (change->is_undecided)
        ADD_CELL(table, TONE_WARNING, "unclear");
    else
        ADD_CELL(table, tone, "%s", change->is_new ? "added" : verdict_word(change));
}

static bool shows_differences(const struct comparison *comparison)
{
    return comparison->differences.count &&
           (!comparison->name ||
            comparison->changes.items[comparison->leading].verdict != VERDICT_SAME ||
            comparison_is_over_limit(comparison));
}

static bool shows_reason(const struct comparison *comparison)
{
    return comparison->reason &&
           (!comparison->name ||
            comparison->changes.items[comparison->leading].verdict != VERDICT_SAME);
}

static char *as_sentence(const char *text)
{
    return xasprintf("%c%s.", toupper(*text), text + 1);
}

struct annotation_style outline_annotation_style(const struct comparison *comparison)
{
    return (struct annotation_style){
        .event = comparison->functions.event ?: comparison->changes.items[0].event->name,
        .sides = {comparison->name ? "baseline" : "A", comparison->name ? "now" : "B"},
        .scope = comparison->name,
    };
}

static bool shows_annotations(const struct comparison *comparison)
{
    return comparison->changes.count && comparison->annotations.count &&
           comparison->annotations.items[0].is_asked;
}

static void write_details(const struct outline *outline, const struct comparison *comparison,
                          bool may_draw)
{
    bool has_pictures =
        may_draw && outline->medium->pictures && comparison->state == COMPARISON_MADE;

    if (comparison->name &&
        (has_pictures || comparison->failure || shows_reason(comparison) ||
         comparison->functions.list.count || shows_annotations(comparison) ||
         shows_differences(comparison) || comparison->warnings.count || comparison->advice.count))
        outline->medium->heading(outline->stream, comparison->name);
    if (comparison->failure)
        outline->medium->verbatim(outline->stream, comparison->failure);
    if (shows_reason(comparison))
        outline_line(outline, TONE_PLAIN, as_sentence(comparison->reason));
    outline_functions(outline, &comparison->functions, comparison->name ? "baseline" : "A",
                      comparison->name ? "now" : "B");
    if (shows_annotations(comparison) && !has_pictures)
        annotations_outline_asked(outline, &comparison->annotations,
                                  outline_annotation_style(comparison));
    if (shows_differences(comparison))
        outline_differences(outline, &comparison->differences);
    for (size_t i = 0; i < comparison->warnings.count; i++)
        outline_line(outline, TONE_WARNING,
                     xasprintf("Warning: %s.", comparison->warnings.items[i]));
    for (size_t i = 0; i < comparison->advice.count; i++)
        outline_line(outline, TONE_WARNING, as_sentence(comparison->advice.items[i]));
    if (has_pictures)
        outline->medium->pictures(outline->stream, comparison);
}

static struct phrase claim(const struct event_change *change)
{
    struct change_estimate estimate = change->estimate;
    struct phrase phrase = {"Unclear whether B is slower or faster than A"};

    if (change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER)
        PHRASE(phrase, "B %s %s than A", is_of_memory(change) ? "takes" : "is",
               verdict_word(change));
    else if (change->verdict == VERDICT_MOVED)
        PHRASE(phrase, "No verdict, as the code only moved");
    else if (change->verdict == VERDICT_CHANGED)
        PHRASE(phrase, "No verdict, as B does other work than A");
    else if (change->verdict == VERDICT_SAME && !estimate.interval.low && !estimate.interval.high)
        PHRASE(phrase, "No difference");
    else if (change->verdict == VERDICT_SAME)
        PHRASE(phrase, "No difference within ±%.50s", bound_phrase(estimate.interval).text);
    return phrase;
}

static void write_pair_verdict(const struct outline *outline, const struct comparison *comparison)
{
    const struct event_change *change = &comparison->changes.items[comparison->leading];
    size_t count = MIN(change->samples[SIDE_A].count, change->samples[SIDE_B].count);
    struct phrase limit = {""};

    if (!isnan(change->limit) && change->verdict != VERDICT_MOVED)
        PHRASE(limit, " %s the limit of %g%%.",
               change->over_limit                           ? "FAILED: above"
               : change->is_undecided || comparison->doubts ? "UNDECIDED: not shown to be within"
                                                            : "Within",
               change->limit * 100);

    char *text = xasprintf(
        "%s: %s %s (95%% interval %s; %zu %s%s).%s", claim(change).text,
        percent(change->estimate.change, true).text, change_label(comparison, change),
        isnan(change->estimate.interval.low) ? "unknown"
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
    write_details(outline, comparison, true);
}

static void write_tally(FILE *stream, const struct comparison_report *report)
{
    static const char *const outcomes[] = {"failed",  "slower",  "faster", "no difference", "moved",
                                           "changed", "unclear", "added",  "removed"};
    const char *separator = ": ";

    fprintf(stream, "%zu benchmark%s", report->comparisons.count,
            report->comparisons.count == 1 ? "" : "s");
    for (size_t kind = 0; kind < (report->is_listing ? 1 : COUNT_OF(outcomes)); kind++) {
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
    size_t standings[STANDING_FAILED + 1] = {0}, compared = 0, length = 0;
    struct change_estimate mean = comparison_report_mean(report, &compared);
    char *text = NULL;
    FILE *stream = open_memstream(&text, &length);

    for (size_t i = 0; i < report->comparisons.count; i++)
        standings[comparison_standing(report->comparisons.items[i])]++;
    if (standings[STANDING_OVER_LIMIT])
        fprintf(stream, "FAILED: %zu above the limit. ", standings[STANDING_OVER_LIMIT]);
    else if (standings[STANDING_FAILED])
        fprintf(stream, "FAILED: %zu could not be measured. ", standings[STANDING_FAILED]);
    else if (standings[STANDING_UNDECIDED])
        fprintf(stream, "UNDECIDED: %zu not shown to be within the limit. ",
                standings[STANDING_UNDECIDED]);
    else if (!report->is_update)
        fputs("Passed. ", stream);
    write_tally(stream, report);
    if (compared > 1 && !report->is_listing)
        fprintf(stream, " Geometric mean %s (%s).", percent(mean.change, true).text,
                interval_phrase(mean.interval).text);
    fclose(stream);
    outline->medium->verdict(
        outline->stream,
        standings[STANDING_PASSED] < report->comparisons.count ? TONE_BAD : TONE_GOOD, text);
    free(text);
}

/* What fails comes first, the largest change ahead; the rest keep the suite's order. */
static int order_by_urgency(const void *left, const void *right, void *comparisons)
{
    size_t indexes[] = {*(const size_t *)left, *(const size_t *)right};
    double urgencies[2];

    for (size_t i = 0; i < 2; i++) {
        const struct comparison *comparison = ((struct comparison **)comparisons)[indexes[i]];
        enum standing standing = comparison_standing(comparison);
        double size = standing == STANDING_OVER_LIMIT
                          ? fabs(comparison->changes.items[comparison->leading].estimate.change)
                          : 0;

        urgencies[i] = 4.0 * standing + atan(size) + (comparison->advice.count && !standing);
    }
    if (urgencies[0] != urgencies[1])
        return urgencies[0] > urgencies[1] ? -1 : 1;
    return indexes[0] < indexes[1] ? -1 : 1;
}

static void write_suite(const struct outline *outline, const struct comparison_report *report)
{
    enum {
        MOST_DRAWN = 50
    };
    size_t count = report->comparisons.count, *order = xcalloc(count + 1, sizeof *order);
    size_t shown = MIN(count, outline->medium->most_rows ?: count);
    struct table table = start_table(
        "cwnnnnnnw", (const char *[]){"benchmark", "event", "baseline", "now", "change",
                                      "joint 95% interval", "seeds", "spread", "verdict"});

    for (size_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, order_by_urgency, report->comparisons.items);
    for (enum side side = SIDE_A; side < SIDES; side++)
        if (report->commits[side])
            outline->medium->line(outline->stream, TONE_FAINT,
                                  side == SIDE_A ? "Baseline: commit " : "Now: commit ",
                                  report->commits[side]);
    for (size_t i = 0; i < shown; i++) {
        const struct comparison *comparison = report->comparisons.items[order[i]];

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
    if (shown < count)
        outline_line(outline, TONE_FAINT,
                     xasprintf("And %zu more, which the other reports have.", count - shown));
    for (size_t i = 0; i < MIN(shown, outline->medium->most_details ?: shown); i++)
        write_details(outline, report->comparisons.items[order[i]], i < MOST_DRAWN);
    free(order);
}

static void write_listing(const struct outline *outline, const struct comparison_report *report)
{
    size_t count = report->comparisons.count;
    size_t shown = MIN(count, outline->medium->most_rows ?: count);
    struct table table = start_table(
        "cwnnn", (const char *[]){"benchmark", "event", "each iteration", "seeds", "spread"});

    for (size_t i = 0; i < shown; i++) {
        const struct comparison *comparison = report->comparisons.items[i];

        for (size_t event = 0; event < comparison->changes.count; event++) {
            const struct event_change *change = &comparison->changes.items[event];

            ADD_CELL(&table, TONE_PLAIN, "%s", comparison->name);
            ADD_CELL(&table, TONE_PLAIN, "%s", change_label(comparison, change));
            ADD_CELL(&table, TONE_PLAIN, "%s", value_phrase(comparison, change, SIDE_B).text);
            ADD_CELL(&table, TONE_FAINT, "%zu", change->samples[SIDE_B].count);
            ADD_CELL(&table, TONE_FAINT, "%s", spread_phrase(change->spread[SIDE_B]).text);
        }
    }
    finish_table(outline, &table);
    if (shown < count)
        outline_line(outline, TONE_FAINT,
                     xasprintf("And %zu more, which the other reports have.", count - shown));
    for (size_t i = 0; i < MIN(shown, outline->medium->most_details ?: shown); i++)
        write_details(outline, report->comparisons.items[i], false);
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
    if (report->is_listing)
        write_listing(&outline, report);
    else if (report->is_suite)
        write_suite(&outline, report);
    else
        write_pair(&outline, report->comparisons.items[0]);
    if (!medium->verdict_comes_first)
        write_verdict(&outline, report);
}

void compare_write_text(FILE *stream, const struct comparison_report *report)
{
    struct medium medium = text_medium();

    compare_outline(stream, report, &medium);
}
