/* `steady profile`: exact counts by function and line. */
#include "exact/profile.h"

#include <fnmatch.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/macros.h"
#include "base/output_file.h"
#include "base/parse.h"
#include "cli/cli.h"
#include "cli/single_run.h"
#include "report/profile/profile.h"
#include "report/stat/stat.h"

// clang-format off
static const char help[] =
    "Usage: steady profile [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "       steady profile [OPTION...] 'COMMAND'\n\n"
    "Shows which functions and lines the counts of 'steady stat' come from.\n\n"
    "Counting:\n"
    "  -e, --event LIST       what to count (instructions); the first orders the list\n"
    "      --flat             self costs only, which is faster\n"
    "  -S, --shell SHELL      run the command under SHELL; -N, never under one\n\n"
    "The report:\n"
    "      --format FORMAT    text, callgrind, folded or html (as FILE's name says, or text)\n"
    "  -o, --output FILE      where to write it: by default standard error for text, or\n"
    "                         callgrind.out, profile.folded or profile.html\n"
    "      --lines            list source lines instead of functions\n"
    "      --inclusive        order the list by inclusive cost\n"
    "      --top N            how many rows to list (25); 0 is all\n"
    "      --quiet            no list on standard error\n\n"
    EXACT_OPTIONS_HELP;
// clang-format on

enum {
    OPTION_FLAT = 256,
    OPTION_LINES,
    OPTION_INCLUSIVE,
    OPTION_TOP,
};

static const struct option long_options[] = {
    {"event", required_argument, NULL, 'e'},
    {"flat", no_argument, NULL, OPTION_FLAT},
    {"lines", no_argument, NULL, OPTION_LINES},
    {"inclusive", no_argument, NULL, OPTION_INCLUSIVE},
    {"top", required_argument, NULL, OPTION_TOP},
    SINGLE_RUN_LONG_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {"+e:" SINGLE_RUN_SHORT_OPTIONS, long_options, help};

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
    bool flat;
};

static void apply_option(struct profile_options *options, int code, const char *value)
{
    switch (code) {
    case 'e':
        exact_events_add(&options->run.exact.events, value);
        break;
    case OPTION_FLAT:
        options->flat = true;
        break;
    case OPTION_LINES:
        options->style.by_line = true;
        break;
    case OPTION_INCLUSIVE:
        options->style.by_inclusive = true;
        break;
    case OPTION_TOP:
        options->style.most_rows = option_count("--top", value, 0, INT64_MAX) ?: SIZE_MAX;
        break;
    default:
        single_run_apply(&options->run, code, value);
    }
}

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

    for (int code; (code = cli_next_option(argc, argv, &syntax)) != -1;)
        apply_option(&options, code, optarg);
    if (options.flat && options.style.by_inclusive)
        die("--flat has no inclusive costs to order by; choose one");
    if (events->count == 0)
        exact_events_add(events, "instructions");
    for (size_t i = 0; i < events->count; i++)
        if (!events->items[i].supported || events->items[i].counter == COUNTER_CONTEXT_SWITCHES)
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
        profile_write_html(stream, profile);
        break;
    }
}

static void report(const struct profile_options *options, const struct exact_run *run,
                   struct output_file *file)
{
    bool with_lines = options->style.by_line || options->format == FORMAT_CALLGRIND ||
                      options->format == FORMAT_HTML;
    struct profile *profile = exact_profile(run, with_lines);

    if (!options->run.quiet && (!file || options->format != FORMAT_TEXT))
        profile_write_text(stderr, profile, options->style);
    if (file) {
        write_profile(options, profile, file->stream);
        output_file_commit(file);
    }
    if (file && !options->run.quiet && strcmp(options->run.output, "-") != 0)
        warn_user("wrote the profile to '%s'", options->run.output);
    if (options->run.quiet && !stat_is_repeatable(&profile->result))
        stat_write_verdict(stderr, &profile->result, "steady: ");
    profile_free(profile);
}

int profile_main(int argc, char **argv)
{
    struct profile_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.run.shell);
    struct output_file *file = options.run.output ? output_file_open(options.run.output) : NULL;
    struct exact_job job = single_run_job(&options.run, &command);

    job.profile = options.flat ? PROFILE_FLAT : PROFILE_CALLS;

    struct exact_run *run = exact_run_to_end(&job);
    int status = exact_explain_end(run);

    if (exact_finished(run))
        report(&options, run, file);
    else if (file)
        output_file_discard(file);
    exact_run_free(run);
    interrupt_reraise();
    command_line_free(&command);
    return status;
}
