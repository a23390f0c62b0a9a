/* Our own JSON, and those of other tools. */
#include <math.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>

#include "base/macros.h"
#include "protocol/engine.h"
#include "report/compare/compare.h"
#include "report/compare/history.h"
#include "report/compare/outline.h"
#include "report/compare/parts.h"
#include "result/json_text.h"

/* Whole numbers stay whole, and what JSON cannot say is null. */
static json_t *number(double value)
{
    if (!isfinite(value))
        return json_null();
    return value == round(value) && fabs(value) < 0x1p62 ? json_integer((json_int_t)value)
                                                         : json_real(value);
}

static void dump(FILE *stream, json_t *document)
{
    CHECK(document, "the report has no form in JSON");
    json_dumpf(document, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15));
    fputc('\n', stream);
    json_decref(document);
}

static json_t *samples_to_json(struct series samples, double divisor)
{
    json_t *list = json_array();

    for (size_t i = 0; i < samples.count; i++)
        json_array_append_new(list, number(samples.values[i] / divisor));
    return list;
}

static json_t *texts_to_json(const string_list *texts)
{
    json_t *list = json_array();

    for (size_t i = 0; i < texts->count; i++)
        json_array_append_new(list, json_text(texts->items[i]));
    return list;
}

static json_t *side_to_json(const struct event_change *change, enum side side)
{
    return json_pack("{so so so}", "value", number(change->typical[side]), "spread",
                     number(change->spread[side]), "samples",
                     samples_to_json(change->samples[side], 1));
}

static json_t *change_to_json(const struct comparison *comparison,
                              const struct event_change *change)
{
    json_t *seeds = change->seeds ? json_array() : NULL;

    for (size_t i = 0; seeds && i < change->samples[SIDE_B].count; i++)
        json_array_append_new(seeds, json_integer((json_int_t)change->seeds[i]));
    return json_pack(
        "{so so so ss? sb so so so so so? so so}", "name", json_text(change->event->name), "label",
        json_text(change_label(comparison, change)), "unit", json_text(change->event->unit),
        "verdict", change->verdict ? verdict_name(change->verdict) : NULL, "over_limit",
        change->over_limit, "limit", number(change->limit), "change",
        number(change->estimate.change), "low", number(change->estimate.interval.low), "high",
        number(change->estimate.interval.high), "seeds", seeds, "a", side_to_json(change, SIDE_A),
        "b", side_to_json(change, SIDE_B));
}

static json_t *optional_text(const char *text)
{
    return text ? json_text(text) : json_null();
}

static json_t *costs_to_json(const uint64_t cost[SIDES], const bool is_unlisted[SIDES])
{
    return json_pack("{sI sI}", is_unlisted[SIDE_A] ? "a_at_most" : "a", (json_int_t)cost[SIDE_A],
                     is_unlisted[SIDE_B] ? "b_at_most" : "b", (json_int_t)cost[SIDE_B]);
}

static void add_calls(json_t *object, const uint64_t calls[SIDES], const bool is_unlisted[SIDES])
{
    for (enum side side = SIDE_A; side < SIDES; side++)
        if (!is_unlisted[side])
            json_object_set_new(object, side == SIDE_A ? "a_calls" : "b_calls",
                                json_integer((json_int_t)calls[side]));
}

static json_t *functions_to_json(const function_change_list *list, bool is_inclusive)
{
    json_t *functions = json_array();

    for (size_t i = 0; i < list->count; i++) {
        const struct function_change *function = &list->items[i];
        json_t *object = json_pack("{so}", "name", json_text(function->name));

        json_object_update_new(object, costs_to_json(function->cost, function->is_unlisted));
        if (is_inclusive && !function->is_inlined)
            add_calls(object, function->calls, function->is_unlisted);
        json_array_append_new(functions, object);
    }
    return functions;
}

static json_t *causes_to_json(const cause_list *list)
{
    json_t *causes = json_array();

    for (size_t i = 0; i < list->count; i++) {
        const struct cause *cause = &list->items[i];
        char *text = cause_text(cause);
        json_t *object =
            json_pack("{so so so so}", "text", json_text(text), "function",
                      json_text(cause->function), "callee", optional_text(cause->callee), "place",
                      optional_text(*cause->place ? cause->place : NULL));

        json_object_update_new(object, costs_to_json(cause->cost, cause->is_unlisted));
        if (cause->callee && !cause->is_inlined)
            add_calls(object, cause->calls, cause->is_unlisted);
        json_array_append_new(causes, object);
        free(text);
    }
    return causes;
}

json_t *compare_to_json(const struct comparison *comparison)
{
    json_t *events = json_array(), *doubts = json_array();
    bool is_measured = comparison->changes.count;

    for (size_t i = 0; i < comparison->changes.count; i++)
        json_array_append_new(events, change_to_json(comparison, &comparison->changes.items[i]));
    for (size_t i = 0; doubt_names[i]; i++)
        if (comparison->doubts & 1U << i)
            json_array_append_new(doubts, json_string(doubt_names[i]));
    return json_pack(
        "{so so so ss so so sb sb so so ss? so so so so so so so so so}", "name",
        optional_text(comparison->name), "a",
        optional_text(comparison->sides[SIDE_A].result.command), "b",
        optional_text(is_measured ? comparison->sides[SIDE_B].result.command : NULL), "verdict",
        comparison_outcome(comparison), "decided_by",
        optional_text(is_measured ? comparison->changes.items[comparison->leading].event->name
                                  : NULL),
        "reason", optional_text(comparison->reason), "passed",
        comparison_standing(comparison) == STANDING_PASSED, "over_limit",
        comparison_is_over_limit(comparison), "doubts", doubts, "limit",
        number(is_measured ? comparison->changes.items[comparison->leading].limit : NAN), "sample",
        is_measured ? comparison->sample_name : NULL, "failure", optional_text(comparison->failure),
        "events", events, "functions_event", optional_text(comparison->functions.event), "causes",
        causes_to_json(&comparison->functions.causes), "inclusive_functions",
        functions_to_json(&comparison->functions.inclusives, true), "functions",
        functions_to_json(&comparison->functions.list, false), "differences",
        texts_to_json(&comparison->differences), "warnings", texts_to_json(&comparison->warnings),
        "advice", texts_to_json(&comparison->advice));
}

static json_t *move_to_json(const struct history *history, const struct history_move *move)
{
    return json_pack(
        "{ss ss so so ss sb so so so so so so}", "commit", history->commits.items[move->to].id,
        "since", history->commits.items[move->from].id, "benchmark", json_text(move->benchmark),
        "event", json_text(move->event), "verdict", move->verdict, "over_limit", move->over_limit,
        "change", number(move->change), "functions_event", optional_text(move->functions.event),
        "causes", causes_to_json(&move->functions.causes), "functions",
        functions_to_json(&move->functions.list, false), "differences",
        texts_to_json(&move->differences), "advice", texts_to_json(&move->advice));
}

json_t *history_to_json(const struct history *history)
{
    json_t *commits = json_array(), *series = json_array(), *moves = json_array();

    for (size_t i = 0; i < history->commits.count; i++) {
        const struct history_commit *commit = &history->commits.items[i];

        json_array_append_new(
            commits, json_pack("{ss ss so sb so}", "id", commit->id, "date", commit->date,
                               "subject", json_text(commit->subject), "visited", commit->is_visited,
                               "failure", optional_text(commit->failure)));
    }
    for (size_t i = 0; i < history->series.count; i++) {
        const struct history_series *one = &history->series.items[i];

        json_array_append_new(
            series,
            json_pack("{so so so}", "benchmark", json_text(one->benchmark), "event",
                      json_text(one->event), "values",
                      samples_to_json((struct series){one->values, history->commits.count}, 1)));
    }
    for (size_t i = 0; i < history->moves.count; i++)
        json_array_append_new(moves, move_to_json(history, &history->moves.items[i]));
    return json_pack("{ss si ss? so so so}", "format", "steady-history", "version", 1, "first_bad",
                     history->first_bad ? history->commits.items[history->first_bad].id : NULL,
                     "commits", commits, "series", series, "moves", moves);
}

void history_write_json(FILE *stream, const struct history *history)
{
    dump(stream, history_to_json(history));
}

void compare_write_json(FILE *stream, const struct comparison_report *report)
{
    json_t *comparisons = json_array();
    size_t count = 0;
    struct change_estimate mean = comparison_report_mean(report, &count);

    for (size_t i = 0; i < report->comparisons.count; i++)
        json_array_append_new(comparisons, compare_to_json(report->comparisons.items[i]));
    dump(stream, json_pack("{ss si s{so so so} so}", "format", "steady-comparison", "version", 1,
                           "geometric_mean", "change", number(mean.change), "low",
                           number(mean.interval.low), "high", number(mean.interval.high),
                           "comparisons", comparisons));
}

/* One benchmark or command. It has no changes if it failed. */
struct export_subject {
    char *name;
    const struct comparison *comparison;
    enum side side;
};

typedef void subject_adder(json_t *document, const struct export_subject *subject);

static json_t *collect(json_t *document, const struct comparison_report *report, subject_adder *add)
{
    for (size_t i = 0; i < report->comparisons.count; i++) {
        const struct comparison *comparison = report->comparisons.items[i];
        const struct measurement *sides = comparison->sides;

        for (enum side side = report->is_suite ? SIDE_B : SIDE_A;
             side < SIDES && comparison->state != COMPARISON_REMOVED; side++) {
            struct export_subject subject = {NULL, comparison, side};

            if (report->is_suite)
                subject.name = xstrdup(comparison->name);
            else if (strcmp(sides[SIDE_A].result.command, sides[SIDE_B].result.command) == 0)
                subject.name = xasprintf("%c: %s", "AB"[side], sides[side].result.command);
            else
                subject.name = xstrdup(sides[side].result.command);
            add(document, &subject);
            free(subject.name);
        }
    }
    return document;
}

#define FOR_EACH_CHANGE(change, subject)                                                           \
    for (const struct event_change *change = (subject)->comparison->changes.items;                 \
         change &&                                                                                 \
         change < (subject)->comparison->changes.items + (subject)->comparison->changes.count;     \
         change++)

static bool is_wall_time(const struct event_change *change)
{
    return strcmp(change->event->name, "duration_time") == 0 && !change->event->simulated;
}

static struct summary summarise(const struct event_change *change, enum side side)
{
    return stats_summarise(change->samples[side].values, change->samples[side].count);
}

static void add_to_bencher(json_t *document, const struct export_subject *subject)
{
    json_t *measures = json_object();

    FOR_EACH_CHANGE(change, subject) {
        struct summary summary = summarise(change, subject->side);

        json_set_member(measures, is_wall_time(change) ? "latency" : change->event->name,
                        json_pack("{so so so}", "value", number(change->typical[subject->side]),
                                  "lower_value", number(summary.min), "upper_value",
                                  number(summary.max)));
    }
    if (json_object_size(measures))
        json_set_member(document, subject->name, json_incref(measures));
    json_decref(measures);
}

void compare_write_bencher(FILE *stream, const struct comparison_report *report)
{
    dump(stream, collect(json_object(), report, add_to_bencher));
}

/* The action tells series apart by name alone, so all but the usual events get a suffix. */
static json_t *series_name(const struct export_subject *subject, const struct event_change *change,
                           bool needs_suffix)
{
    char *name = needs_suffix ? xasprintf("%s.%s", subject->name, change->event->name)
                              : xstrdup(subject->name);
    json_t *text = json_text(name);

    free(name);
    return text;
}

static void add_to_bencher_1(json_t *document, const struct export_subject *subject)
{
    json_t *measures = json_object();

    FOR_EACH_CHANGE(change, subject)
        json_set_member(measures, is_wall_time(change) ? "latency" : change->event->name,
                        json_pack("{so}", "value", number(change->typical[subject->side])));
    if (json_object_size(measures))
        json_set_member(document, subject->name, json_pack("[{sO}]", "measures", measures));
    json_decref(measures);
}

void compare_write_bencher_1(FILE *stream, const struct comparison_report *report)
{
    dump(stream, collect(json_object(), report, add_to_bencher_1));
}

/* Gives each later one of a name a number. */
static json_t *with_distinct_names(json_t *list)
{
    json_t *seen = json_object(), *item = NULL;
    size_t index = 0;

    json_array_foreach(list, index, item) {
        json_t *first = json_incref(json_object_get(item, "name"));

        for (int count = 2; json_object_get(seen, json_string_value(json_object_get(item, "name")));
             count++)
            json_object_set_new(item, "name",
                                json_sprintf("%s (%d)", json_string_value(first), count));
        json_object_set_new(seen, json_string_value(json_object_get(item, "name")), json_true());
        json_decref(first);
    }
    json_decref(seen);
    return list;
}

static void add_to_github(json_t *document, const struct export_subject *subject)
{
    const struct event_change *usual = NULL;

    FOR_EACH_CHANGE(change, subject)
        if (strcmp(change->event->name, "instructions") == 0 || (!usual && is_wall_time(change)))
            usual = change;
    FOR_EACH_CHANGE(change, subject) {
        struct summary summary = summarise(change, subject->side);
        bool is_usual = change == usual;

        json_array_append_new(
            document,
            json_pack("{so so so so so}", "name", series_name(subject, change, !is_usual), "unit",
                      json_text(*change->event->unit ? change->event->unit : change->event->name),
                      "value", number(change->typical[subject->side]), "range",
                      json_sprintf("± %.0f", summary.count > 1 ? summary.stddev : 0), "extra",
                      json_sprintf("%zu %ss", summary.count, subject->comparison->sample_name)));
    }
}

void compare_write_github(FILE *stream, const struct comparison_report *report)
{
    dump(stream, with_distinct_names(collect(json_array(), report, add_to_github)));
}

/* LNT refuses a metric that its schema lacks, and the usual schema has no counts. So a count goes
 * in the place of a time, under a name that says what it is. LNT ignores a change below 0.01, so
 * only real wall time is in seconds, and all else in its own unit. */
static void add_to_lnt(json_t *tests, const struct export_subject *subject)
{
    if (subject->comparison->failure)
        json_array_append_new(
            tests, json_pack("{so si}", "name", json_text(subject->name), "execution_status", 1));
    FOR_EACH_CHANGE(change, subject) {
        bool is_real_time =
            is_wall_time(change) && subject->comparison->sides[SIDE_B].result.kind == RESULT_NATIVE;
        const char *metric = strcmp(change->event->unit, "bytes") == 0 ? "mem_bytes"
                             : change->event->higher_is_better         ? "score"
                                                                       : "execution_time";

        json_array_append_new(tests, json_pack("{so so}", "name",
                                               series_name(subject, change, !is_real_time), metric,
                                               samples_to_json(change->samples[subject->side],
                                                               is_real_time ? NS_PER_SECOND : 1)));
    }
}

/* A run replaces an earlier one of the same machine and order, so each part has its own machine. */
static json_t *machine_name(const struct comparison_report *report)
{
    bool is_native = false;
    struct utsname system;

    for (size_t i = 0; i < report->comparisons.count; i++)
        is_native |= report->comparisons.items[i]->sides[SIDE_B].result.kind == RESULT_NATIVE;
    uname(&system);

    char *base = is_native ? xstrdup(system.nodename) : xasprintf("steady-model-%d", ENGINE_MODEL);
    char *name = xasprintf("%s%s", report->machine ?: base, report->part ?: "");
    json_t *text = json_text(name);

    free(name);
    free(base);
    return text;
}

void compare_write_lnt(FILE *stream, const struct comparison_report *report)
{
    time_t now = time(NULL);
    char date[32];

    strftime(date, sizeof date, "%FT%T", gmtime(&now));
    dump(stream,
         json_pack("{ss s{so} s{so ss ss} so}", "format_version", "2", "machine", "name",
                   machine_name(report), "run", "llvm_project_revision",
                   report->revision ? json_text(report->revision) : json_sprintf("%ld", now),
                   "start_time", date, "end_time", date, "tests",
                   collect(json_array(), report, add_to_lnt)));
}

static void add_to_lit(json_t *tests, const struct export_subject *subject)
{
    const struct comparison *comparison = subject->comparison;
    json_t *metrics = json_object();
    bool has_failed = comparison->failure || (subject->side == SIDE_B &&
                                              comparison_standing(comparison) != STANDING_PASSED);

    FOR_EACH_CHANGE(change, subject)
        json_set_member(metrics, is_wall_time(change) ? "exec_time" : change->event->name,
                        number(change->typical[subject->side] /
                               (strcmp(change->event->unit, "ns") == 0 ? NS_PER_SECOND : 1)));
    json_array_append_new(tests,
                          json_pack("{so ss so so}", "name", json_text(subject->name), "code",
                                    has_failed ? "FAIL" : "PASS", "output",
                                    json_text(comparison->failure ?: ""), "metrics", metrics));
}

void compare_write_lit(FILE *stream, const struct comparison_report *report)
{
    dump(stream, json_pack("{s[iii] si so}", "__version__", 14, 0, 0, "elapsed", 0, "tests",
                           collect(json_array(), report, add_to_lit)));
}
