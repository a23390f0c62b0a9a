#include "report/verify.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/terminal.h"

struct report {
    FILE *stream; /* null to find out whether there is something to say */
    const struct difference *difference;
    struct verify_style style;
    const struct result *results[2];
    const char *runs[2]; /* what each is called */
};

/* One labelled line. All of it may have come from outside. */
static PRINTF_LIKE(3) void say(const struct report *report, const char *label, const char *format,
                               ...)
{
    char text[3 * DIGEST_LINE_BYTES];
    va_list arguments;

    if (!report->stream)
        return;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fprintf(report->stream, "  %-8s ", label);
    terminal_put_text(report->stream, text);
    fputc('\n', report->stream);
}

static const char *short_name(const struct report *report, const char *name)
{
    size_t length = strlen(report->style.directory);

    if (strncmp(name, report->style.directory, length) != 0)
        return *name ? name : "a pipe or socket";
    if (!name[length])
        return "the working directory";
    return name[length] == '/' ? name + length + 1 : name;
}

static void say_place(const struct report *report, const char *label, const char *run,
                      const struct digest_record *record)
{
    say(report, label, "%s%sprocess %s, thread %s (%s), after %s instructions, in %s", run,
        *run ? ": " : "", record->pid, record->tid,
        *record->thread_name ? record->thread_name : "starting",
        group_digits(record->instructions).text,
        strcmp(record->call, "map") ? record->call : "a mapping");
}

static void say_answers(const struct report *report, struct digest_record *const *pair)
{
    bool by_status = pair[0]->result == pair[1]->result;

    if (by_status && (pair[0]->kind != DIGEST_STATUS || !strchr(pair[0]->seen, ' ')))
        return;
    for (int side = 0; side < 2; side++) {
        long result = pair[side]->result;

        if (by_status)
            say(report, "", "%s saw %s", report->runs[side], pair[side]->seen);
        else if (result < 0 && result > -4096)
            say(report, "", "%s got the error '%s'", report->runs[side], strerror((int)-result));
        else
            say(report, "", "%s got %ld", report->runs[side], result);
    }
}

static const char *describe(struct digest_record *const *pair)
{
    if (pair[0]->kind == DIGEST_NAME ||
        (pair[0]->kind == DIGEST_STATUS && pair[0]->result != pair[1]->result))
        return (pair[0]->result == -ENOENT) != (pair[1]->result == -ENOENT) ||
                       (pair[0]->result == -EEXIST) != (pair[1]->result == -EEXIST)
                   ? "existed in only one of the runs"
                   : "gave a different answer";
    switch (pair[0]->kind) {
    case DIGEST_LISTING:
        return "had different entries";
    case DIGEST_STATUS:
        return "had a different status";
    default:
        return pair[0]->result < 0 || pair[1]->result < 0 ? "gave a different answer"
                                                          : "had different contents";
    }
}

static void say_suspect(const struct report *report, struct digest_record *const *pair)
{
    if (pair[0]->kind == DIGEST_NETWORK)
        say(report, "Cause", "the real network gave a different answer");
    else if (pair[0]->kind == DIGEST_OTHER)
        say(report, "Cause", "%s gave a different answer", pair[0]->call);
    else
        say(report, pair == report->difference->records ? "Cause" : "Suspect", "%s %s%s%s%s",
            short_name(report, difference_name(pair)), describe(pair),
            report->difference->run_changed_file ? "; " : "",
            report->difference->run_changed_file ? report->runs[0] : "",
            report->difference->run_changed_file ? " wrote it" : "");
    say_answers(report, pair);
    say_place(report, "Where", "", pair[0]);
}

static void say_effect(const struct report *report)
{
    struct digest_record *const *records = report->difference->records;

    if (report->difference->type == DIFFERENCE_SENT) {
        say(report, "Effect", "the program wrote different bytes to %s",
            short_name(report, records[0]->name));
        say_place(report, "", "", records[0]);
    } else if (report->difference->type == DIFFERENCE_COURSE) {
        say(report, "Effect", "the program took another course");
        for (int side = 0; side < 2; side++)
            say_place(report, "", report->runs[side], records[side]);
    } else if (report->difference->type == DIFFERENCE_END) {
        say(report, "Effect", "the runs ended differently, after %s equal calls",
            group_digits(report->difference->equal_records).text);
    }
}

static void say_totals(const struct report *report)
{
    const struct result *second = report->results[1];
    int first_status = report->results[0]->runs.items[0].exit_status;
    const char *label = "Counts";
    uint64_t count = 0;

    for (size_t event = 0; event < second->events.count; event++) {
        if (!difference_in_event(report->difference, event, &count))
            continue;
        say(report, label, "%s %s, then %s", group_digits(count).text,
            second->events.items[event].name,
            group_digits(second->runs.items[0].values[event].count).text);
        label = "";
    }
    if (*label)
        say(report, label, "equal this time");
    if (first_status != second->runs.items[0].exit_status)
        say(report, "Status", "%d, then %d", first_status, second->runs.items[0].exit_status);
}

/* Gives how many of one run's facts the other lacks or, for the first run, has otherwise. */
static int say_facts(const struct report *report, int side, bool are_settings)
{
    const struct result *own = report->results[side], *other = report->results[!side];
    const result_facts *facts = are_settings ? &own->settings : &own->inputs;
    int said = 0;

    for (const struct result_fact *fact = facts->items; fact < facts->items + facts->count;
         fact++) {
        const char *value =
            result_find_fact(are_settings ? &other->settings : &other->inputs, fact->name);

        if (value && (side == 1 || strcmp(value, fact->value) == 0))
            continue;
        if (!value)
            say(report, "Differs", "%s: only in %s", fact->name, report->runs[side]);
        else if (are_settings || result_input_is_readable(fact->name))
            say(report, "Differs", "%s: %s, then %s", fact->name, fact->value, value);
        else
            say(report, "Differs", "%s", fact->name);
        said++;
    }
    return said;
}

/* Gives whether the runs were started differently. */
static bool say_start(const struct report *report)
{
    const struct result *first = report->results[0], *second = report->results[1];
    int said = 0;

    if (first->model != second->model && ++said)
        say(report, "Differs", "the model of steady: %u, then %u", first->model, second->model);
    if (first->runs.items[0].seed != second->runs.items[0].seed && ++said)
        say(report, "Differs", "seed: %lu, then %lu", first->runs.items[0].seed,
            second->runs.items[0].seed);
    for (int side = 0; side < 2; side++)
        said += say_facts(report, side, true) + say_facts(report, side, false);
    return said > 0;
}

/* Null if the records are no fault of a file, a stream or the network. */
static const char *cure_for(const struct report *report, struct digest_record *const *pair)
{
    if (pair[0]->kind == DIGEST_NETWORK)
        return "leave out --net host, and start the server inside the run";
    if (report->difference->run_changed_file)
        return "restore or remove it before each run, with --pre";
    if (pair[0]->kind == DIGEST_STREAM)
        return "give both runs the same input, from a file or a pipe, and the same kind of output";
    if (*difference_name(pair) != '/')
        return NULL;
    if (pair[0]->kind == DIGEST_STATUS && pair[0]->result == pair[1]->result)
        return "give it the same status for both runs; --portable hides the mtimes below the "
               "working directory";
    return report->style.first_is_saved
               ? "make it the same as it was for the saved run, as one container image would"
               : "something outside the run changes it; give the program a copy of its own";
}

static void say_cures(const struct report *report, struct digest_record *const *suspect,
                      bool started_differently)
{
    const char *cure = suspect ? cure_for(report, suspect) : NULL;

    if (started_differently)
        say(report, "Cure",
            "start both runs with the same program and options; --portable hides the environment, "
            "the "
            "directory and the kind of output");
    if (cure)
        say(report, "Cure", "%s", cure);
    if (cure || started_differently || report->results[0]->caveats.count ||
        report->results[1]->caveats.count)
        return;
    say(report, "Cure",
        "none is known. Look for a mapped file that changes outside the run, and for "
        "instructions that differ between CPU vendors; or else this is a bug in steady");
}

static void write_caveats(const struct report *report)
{
    struct result all = {0};

    for (int side = 0; side < 2; side++)
        for (size_t i = 0; i < report->results[side]->caveats.count; i++)
            result_copy_caveat(&all, report->results[side]->caveats.items[i].kind,
                               report->results[side]->caveats.items[i].text);
    for (size_t i = 0; i < all.caveats.count; i++)
        say(report, "Caveat", "%s", all.caveats.items[i].text);
    result_free(&all);
}

static void write_difference(const struct report *report)
{
    struct digest_record *const *suspect = difference_suspect(report->difference);
    struct report silent = *report;

    silent.stream = NULL;

    bool started_differently = say_start(&silent);

    /* Other options or variables are far likelier than some file's status. */
    if (started_differently && suspect == report->difference->statuses)
        suspect = NULL;
    if (suspect)
        say_suspect(report, suspect);
    say_effect(report);
    say_totals(report);
    say_start(report);
    say_cures(report, suspect, started_differently);
}

static void write_agreement(const struct report *report)
{
    const struct result *result = report->results[1];
    const struct difference *difference = report->difference;

    for (size_t event = 0; event < result->events.count; event++)
        if (result->runs.items[0].values[event].state == VALUE_COUNTED)
            say(report, event ? "" : "Counts", "%s %s",
                group_digits(result->runs.items[0].values[event].count).text,
                result->events.items[event].name);
    if (result->runs.items[0].exit_status)
        say(report, "Status", "both failed, with %d", result->runs.items[0].exit_status);
    if (difference->differing_statuses)
        say(report, "Note", "the status of some files differed, to no effect; the last was %s",
            short_name(report, difference_name(difference->statuses)));
}

void verify_write_text(FILE *stream, const struct difference *difference, struct verify_style style)
{
    const struct report report = {
        stream,
        difference,
        style,
        {&difference->digests[0]->result, &difference->digests[1]->result},
        {style.first_is_saved ? "the saved run" : "the first run",
         style.first_is_saved ? "this run" : "the second run"},
    };
    bool agree = difference->type == DIFFERENCE_NONE;

    fprintf(stream, "%s%s%s: %s and %s%s\n",
            terminal_colour(stream, agree ? COLOUR_GREEN : COLOUR_RED),
            agree ? "Same" : "Different", terminal_colour(stream, COLOUR_RESET), report.runs[0],
            report.runs[1], agree ? " saw, wrote and counted the same" : " part ways");
    if (agree)
        write_agreement(&report);
    else
        write_difference(&report);
    write_caveats(&report);
}
