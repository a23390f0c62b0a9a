/* `steady trace`: a window of the execution, for a simulator. */
#include "report/trace.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/parse.h"
#include "base/terminal.h"
#include "cli/cli.h"
#include "exact/exact.h"
#include "report/stat.h"

#define DEFAULT_INTERVAL 100000000

// clang-format off
static const char help[] =
    "Usage: steady trace [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "       steady trace [OPTION...] 'COMMAND'\n\n"
    "Writes the instructions that 'steady stat' counts, in the order that they ran.\n\n"
    "The trace:\n"
    "      --format FORMAT    text, champsim, bbv (SimPoint), din or xdin (Dinero); by\n"
    "                         default the one in FILE's name, or text\n"
    "  -o, --output FILE      where to write it (trace.txt, trace.champsim.xz, trace.bb,\n"
    "                         trace.din); .gz, .xz, .zst and .bz2 compress; with -, the\n"
    "                         program's own output goes to standard error\n"
    "      --skip N           leave out the first N instructions: 2500000, 50M, 1e12\n"
    "      --count N          write N instructions at most\n"
    "      --stop             end the program once --count is reached\n"
    "      --interval N       the instructions in each bbv vector (100M)\n"
    "      --quiet            no summary on standard error\n"
    "  -S, --shell SHELL      run the command under SHELL; -N, never under one\n\n"
    EXACT_OPTIONS_HELP;
// clang-format on

enum {
    OPTION_FORMAT = 256,
    OPTION_SKIP,
    OPTION_COUNT,
    OPTION_STOP,
    OPTION_INTERVAL,
    OPTION_QUIET,
};

static const struct option long_options[] = {
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"output", required_argument, NULL, 'o'},
    {"skip", required_argument, NULL, OPTION_SKIP},
    {"count", required_argument, NULL, OPTION_COUNT},
    {"stop", no_argument, NULL, OPTION_STOP},
    {"interval", required_argument, NULL, OPTION_INTERVAL},
    {"quiet", no_argument, NULL, OPTION_QUIET},
    {"shell", required_argument, NULL, 'S'},
    EXACT_LONG_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {"+o:S:N", long_options, help};

/* In the order of `enum trace_format`. */
static const char *const format_names[] = {"text", "champsim", "bbv", "din", "xdin", NULL};
static const struct {
    const char *default_path, *in_path;
    enum trace_mode mode;
} formats[] = {
    {"trace.txt", ".txt", TRACE_ALL_ACCESSES},
    {"trace.champsim.xz", ".champsim", TRACE_FIRST_ACCESSES},
    {"trace.bb", ".bb", TRACE_BLOCK_VECTORS},
    {"trace.din", ".din", TRACE_ALL_ACCESSES},
    {"trace.xdin", ".xdin", TRACE_ALL_ACCESSES},
};

struct trace_options {
    struct exact_options exact;
    struct trace_window window;
    const char *format_name, *output, *shell;
    enum trace_format format;
    bool quiet;
};

static void apply_option(struct trace_options *options, int code, const char *value)
{
    switch (code) {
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
    case OPTION_SKIP:
        options->window.skip = option_count("--skip", value, 0, INT64_MAX);
        break;
    case OPTION_COUNT:
        options->window.count = option_count("--count", value, 1, INT64_MAX);
        break;
    case OPTION_STOP:
        options->window.ends_run = true;
        break;
    case OPTION_INTERVAL:
        options->window.interval = option_count("--interval", value, 1, INT64_MAX);
        break;
    case OPTION_QUIET:
        options->quiet = true;
        break;
    default:
        exact_options_apply(&options->exact, code, value);
    }
}

static enum trace_format choose_format(const struct trace_options *options)
{
    if (options->format_name)
        return option_choice("--format", options->format_name, format_names);
    for (enum trace_format format = 0; options->output && format_names[format]; format++)
        if (strstr(basename(options->output), formats[format].in_path))
            return format;
    return TRACE_FORMAT_TEXT;
}

static struct trace_options read_options(int argc, char **argv)
{
    struct trace_options options = {.exact = exact_options_default(), .window.count = UINT64_MAX};

    for (int code; (code = cli_next_option(argc, argv, &syntax)) != -1;)
        apply_option(&options, code, optarg);
    options.format = choose_format(&options);
    if (options.window.ends_run && options.window.count == UINT64_MAX)
        die("--stop needs a --count to stop at");
    if (options.window.interval && options.format != TRACE_FORMAT_BBV)
        die("--interval is for --format bbv");
    options.window.interval = options.window.interval ?: DEFAULT_INTERVAL;
    options.window.mode = formats[options.format].mode;
    options.output = options.output ?: formats[options.format].default_path;
    exact_events_add(&options.exact.events, "instructions");
    return options;
}

static void finish_trace(const struct trace_options *options, const struct exact_run *run)
{
    struct result result = exact_result_create(&run->job);
    uint64_t total = exact_result_add(&result, run)->values[0].count;
    uint64_t written = trace_instructions(run->job.trace_writer);
    bool was_stopped = options->window.ends_run && written == options->window.count;

    if (!written) {
        trace_discard(run->job.trace_writer);
        die("--skip %s leaves nothing to trace: the run counted %s instructions",
            group_digits(options->window.skip).text, group_digits(total).text);
    }
    /* Not sooner, or the program would inherit it. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    trace_commit(run->job.trace_writer);
    if (written < options->window.count && options->window.count != UINT64_MAX)
        warn_user("the run ended after %s of the %s instructions asked for",
                  group_digits(written).text, group_digits(options->window.count).text);
    if (!options->quiet && was_stopped)
        warn_user("wrote %s instructions to '%s', and stopped the program",
                  group_digits(written).text, options->output);
    else if (!options->quiet)
        warn_user("wrote %s of the run's %s instructions to '%s'", group_digits(written).text,
                  group_digits(total).text, options->output);
    if (!stat_is_repeatable(&result))
        stat_write_verdict(stderr, &result, "steady: ");
    result_free(&result);
}

int trace_main(int argc, char **argv)
{
    struct trace_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.shell);
    struct exact_run *run = exact_run_to_end(&(struct exact_job){
        .options = options.exact,
        .command = &command,
        .output_fd = strcmp(options.output, "-") == 0 ? STDERR_FILENO : 0,
        .progress = options.quiet ? NULL : "",
        .trace = options.window,
        .trace_writer = trace_open(options.output, options.format, options.window.skip),
    });
    int status = exact_explain_end(run);

    if (exact_finished(run))
        finish_trace(&options, run);
    else
        trace_discard(run->job.trace_writer);
    exact_run_free(run);
    interrupt_reraise();
    command_line_free(&command);
    return status;
}
