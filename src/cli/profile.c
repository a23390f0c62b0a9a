/* `steady profile`: exact counts by function and line. */
#include "exact/profile.h"

#include <fnmatch.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/macros.h"
#include "base/output_file.h"
#include "base/parse.h"
#include "cli/annotation_options.h"
#include "cli/cli.h"
#include "cli/single_run.h"
#include "harness/run_one.h"
#include "report/profile/profile.h"
#include "report/stat/stat.h"

enum format {
    FORMAT_TEXT,
    FORMAT_CALLGRIND,
    FORMAT_FOLDED,
    FORMAT_HTML,
};

static const char *const format_names[] = {"text", "callgrind", "folded", "html", NULL};
static const char *const default_paths[] = {NULL, "callgrind.out", "profile.folded",
                                            "profile.html"};
static const char *const path_patterns[] = {"", "*callgrind*", "*.folded", "*.html"};

struct profile_options {
    struct single_run_options run;
    struct profile_style style;
    enum format format;
    const char *benchmark, *harness;
    bool flat, hides_inlined;
};

static void set_top(const struct option_use *use)
{
    *(size_t *)use->target = option_count(use->name, use->value, 0, INT64_MAX) ?: SIZE_MAX;
}

#define OPTIONS struct profile_options
static const struct option_row counting_rows[] = {
    {"event", 'e', "LIST", "what to count (instructions); the first orders the list",
     CALLS_ON(run.exact.events, exact_add_events)},
    {"flat", 0, NULL, "self costs only, which is faster", SETS(flat)},
    {"no-inline", 0, NULL, "give inlined code to the function that it is in", SETS(hides_inlined)},
    {"benchmark", 0, "NAME", "the command is a harness: profile this benchmark of it",
     SETS(benchmark), .more = "See steady-bench(1)."},
    {"harness", 0, "NAME", "which harness that is, if it is not recognised", SETS(harness)},
    SHELL_OPTIONS(run.shell),
    {0},
};

static const struct option_row report_rows[] = {
    {"format", 0, "FORMAT", "text, callgrind, folded or html (as FILE's name says, or text)",
     SETS(run.format_name)},
    {"output", 'o', "FILE",
     "where to write it: by default standard error for text, or callgrind.out, profile.folded or "
     "profile.html",
     SETS(run.output)},
    {"lines", 0, NULL, "list source lines instead of functions", SETS(style.by_line)},
    {"inclusive", 0, NULL, "order the list by inclusive cost", SETS(style.by_inclusive)},
    {"own", 0, NULL, "list only your own code, by inclusive cost", SETS(style.only_own)},
    {"top", 0, "N", "how many rows to list (25); 0 is all", CALLS_ON(style.most_rows, set_top)},
    {"quiet", 0, NULL, "no list on standard error", SETS(run.quiet)},
    {0},
};

const struct cli_syntax profile_syntax = {
    .introduction = "Usage: steady profile [OPTION...] -- PROGRAM [ARGUMENT...]\n"
                    "       steady profile [OPTION...] 'COMMAND'\n\n"
                    "Shows which functions and lines the counts of 'steady stat' come from.\n",
    .groups =
        (const struct option_group[]){
            {"Counting", counting_rows, 0},
            {"The report", report_rows, 0},
            ANNOTATION_OPTION_GROUP(offsetof(struct profile_options, style.wishes)),
            EXACT_OPTION_GROUPS(offsetof(struct profile_options, run.exact)),
            WINDOW_OPTION_GROUP(offsetof(struct profile_options, run.exact.probes.window)),
            {0},
        },
    .ends_at_operand = true,
};

static enum format choose_format(const struct profile_options *options)
{
    if (options->run.format_name)
        return option_choice("--format", options->run.format_name, format_names);
    for (enum format format = FORMAT_HTML; options->run.output && format > FORMAT_TEXT; format--)
        if (fnmatch(path_patterns[format], basename(options->run.output), 0) == 0)
            return format;
    return FORMAT_TEXT;
}

static struct profile_options read_options(int argc, char **argv)
{
    struct profile_options options = {.run.exact = exact_options_default(), .style.most_rows = 25};
    exact_events *events = &options.run.exact.events;

    cli_read_options(argc, argv, &profile_syntax, &options);
    options.style.by_inclusive |= options.style.only_own;
    if (options.flat && options.style.by_inclusive)
        die("--flat has no inclusive costs to order by; choose one");
    if (options.flat && options.style.wishes.callers)
        die("--flat has no callers to show; choose one");
    if (options.harness && !options.benchmark)
        die("--harness needs --benchmark, with a name that 'steady bench' lists");
    if (events->count == 0)
        exact_events_add(events, "instructions");
    for (size_t i = 0; i < events->count; i++)
        if (!exact_profile_takes(&events->items[i]))
            die("cannot profile '%s': steady does not count it by instruction",
                events->items[i].name);
    options.format = choose_format(&options);
    options.run.output = options.run.output ?: default_paths[options.format];
    return options;
}

static void write_profile(const struct profile_options *options, struct profile *profile,
                          FILE *stream)
{
    switch (options->format) {
    case FORMAT_TEXT:
        profile_write_text(stream, profile, options->style);
        break;
    case FORMAT_CALLGRIND:
        profile_write_callgrind(stream, profile);
        break;
    case FORMAT_FOLDED:
        profile_write_folded(stream, profile);
        break;
    case FORMAT_HTML:
        profile_write_html(stream, profile, &options->style.wishes);
        break;
    }
}

static void refuse_uncounted(const struct result *result)
{
    for (size_t i = 0; i < result->events.count; i++)
        if (result->runs.items[0].values[i].state != VALUE_COUNTED)
            die("cannot profile '%s': %s", result->events.items[i].name,
                result_find_caveat(result, CAVEAT_OWN_HEAP));
}

static void report(const struct profile_options *options, const struct exact_run *run,
                   struct output_file *file)
{
    const struct annotation_wishes *wishes = &options->style.wishes;
    bool with_lines = options->style.by_line || annotation_is_wished(wishes) ||
                      options->format == FORMAT_CALLGRIND || options->format == FORMAT_HTML;
    struct profile *profile = exact_profile(run, with_lines);
    const char *unmet = annotation_unmet_wish(wishes, (struct profile *[]){NULL, profile});

    refuse_uncounted(&profile->result);
    if (!options->run.quiet && (!file || options->format != FORMAT_TEXT))
        profile_write_text(stderr, profile, options->style);
    if (file) {
        write_profile(options, profile, file->stream);
        output_file_commit(file);
    }
    if (file && !options->run.quiet && strcmp(options->run.output, "-") != 0)
        warn_user("wrote the profile to '%s'", options->run.output);
    if (options->run.quiet && stat_needs_verdict(&profile->result))
        stat_write_verdict(stderr, &profile->result, "steady: ");
    if (unmet)
        die("no function '%s' has a cost in this run; 'steady profile' lists those that have",
            unmet);
    profile_free(profile);
}

int profile_main(int argc, char **argv)
{
    struct profile_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.run.shell);
    struct output_file *file = options.run.output ? output_file_open(options.run.output) : NULL;
    struct exact_job job = single_run_job(&options.run, &command);

    job.profile = options.flat ? PROFILE_FLAT : PROFILE_CALLS;
    /* Callgrind's format needs a count for each call, and has its own way with inlined lines. */
    job.hides_inlined = options.hides_inlined || options.format == FORMAT_CALLGRIND;
    job.lists_instructions =
        options.format == FORMAT_HTML || annotation_is_wished(&options.style.wishes);

    struct exact_run *run =
        options.benchmark
            ? harness_run_one(&job, harness_named("--harness", options.harness ?: HARNESS_AUTO),
                              options.benchmark)
            : exact_run_to_end(&job);
    int status = exact_explain_end(run);

    if (exact_finished(run))
        report(&options, run, file);
    else if (file)
        output_file_discard(file);
    if (!options.run.quiet)
        exact_print_notes(run);
    exact_run_free(run);
    interrupt_reraise();
    command_line_free(&command);
    return status;
}
