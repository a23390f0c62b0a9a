/* `steady profile`: exact counts by function and line. */
#include "exact/profile.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/macros.h"
#include "base/output_file.h"
#include "base/parse.h"
#include "cli/cli.h"
#include "report/profile.h"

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
    OPTION_FORMAT = 256,
    OPTION_FLAT,
    OPTION_LINES,
    OPTION_INCLUSIVE,
    OPTION_TOP,
    OPTION_QUIET,
};

static const struct option long_options[] = {
    {"event", required_argument, NULL, 'e'},
    {"flat", no_argument, NULL, OPTION_FLAT},
    {"shell", required_argument, NULL, 'S'},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"output", required_argument, NULL, 'o'},
    {"lines", no_argument, NULL, OPTION_LINES},
    {"inclusive", no_argument, NULL, OPTION_INCLUSIVE},
    {"top", required_argument, NULL, OPTION_TOP},
    {"quiet", no_argument, NULL, OPTION_QUIET},
    EXACT_LONG_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {"+e:o:S:N", long_options, help};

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
    struct exact_options exact;
    struct profile_style style;
    const char *format_name, *output, *shell;
    enum format format;
    bool flat, quiet;
};

static void apply_option(struct profile_options *options, int code, const char *value)
{
    switch (code) {
    case 'e':
        exact_events_add(&options->exact.events, value);
        break;
    case 'o':
        options->output = value;
        break;
    case 'S':
    case 'N':
        options->shell = code == 'S' ? value : "none";
        break;
    case OPTION_FORMAT:
        options->format_name = value;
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
    case OPTION_QUIET:
        options->quiet = true;
        break;
    default:
        exact_options_apply(&options->exact, code, value);
    }
}

static enum format choose_format(const struct profile_options *options)
{
    if (options->format_name)
        return option_choice("--format", options->format_name, format_names);
    for (enum format format = FORMAT_HTML; options->output && format > FORMAT_TEXT; format--)
        if (fnmatch(path_patterns[format], basename(options->output), 0) == 0)
            return format;
    return FORMAT_TEXT;
}

static struct profile_options read_options(int argc, char **argv)
{
    struct profile_options options = {.exact = exact_options_default(), .style.most_rows = 25};
    exact_events *events = &options.exact.events;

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
    options.output = options.output ?: default_paths[options.format];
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

    if (!options->quiet && (!file || options->format != FORMAT_TEXT))
        profile_write_text(stderr, profile, options->style);
    if (file) {
        write_profile(options, profile, file->stream);
        output_file_commit(file);
    }
    if (file && !options->quiet && strcmp(options->output, "-") != 0)
        warn_user("wrote the profile to '%s'", options->output);
    profile_free(profile);
}

int profile_main(int argc, char **argv)
{
    struct profile_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.shell);
    struct output_file *file = options.output ? output_file_open(options.output) : NULL;
    struct exact_run *run = exact_run_to_end(&(struct exact_job){
        .options = options.exact,
        .command = &command,
        .output_fd = file && strcmp(options.output, "-") == 0 ? STDERR_FILENO : 0,
        .progress = options.quiet ? NULL : "",
        .profile = options.flat ? PROFILE_FLAT : PROFILE_CALLS,
    });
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
