/* `steady trace`: a window of the execution, for a simulator. */
#include "report/trace/trace.h"

#include <signal.h>
#include <string.h>

#include "base/interrupt.h"
#include "base/parse.h"
#include "base/terminal.h"
#include "cli/cli.h"
#include "cli/single_run.h"
#include "exact/exact.h"
#include "report/stat/stat.h"
#include "report/trace/timeline.h"

#define DEFAULT_INTERVAL 100000000

/* In the order of `enum trace_format`. */
static const char *const format_names[] = {"text", "champsim", "bbv", "din",
                                           "xdin", "perfetto", NULL};
static const struct {
    const char *default_path, *in_path;
    enum trace_mode mode;
} formats[] = {
    {"trace.txt", ".txt", TRACE_ALL_ACCESSES},
    {"trace.champsim.xz", ".champsim", TRACE_FIRST_ACCESSES},
    {"trace.bb", ".bb", TRACE_BLOCK_VECTORS},
    {"trace.din", ".din", TRACE_ALL_ACCESSES},
    {"trace.xdin", ".xdin", TRACE_ALL_ACCESSES},
    {"timeline.json", ".json", TRACE_NONE},
};

struct trace_options {
    struct single_run_options run;
    struct trace_window window;
    enum trace_format format;
};

#define OPTIONS struct trace_options
static const struct option_row rows[] = {
    {"format", 0, "FORMAT",
     "text, champsim, bbv (SimPoint), din or xdin (Dinero), or perfetto for a timeline; by default "
     "the one in FILE's name, or "
     "text",
     SETS(run.format_name)},
    {"output", 'o', "FILE",
     "where to write it (trace.txt, trace.champsim.xz, trace.bb, trace.din, timeline.json); .gz, "
     ".xz, .zst and "
     ".bz2 compress; with -, the program's own output goes to standard error",
     SETS(run.output)},
    {"skip", 0, "N", "leave out the first N instructions: 2500000, 50M, 1e12", SETS(window.skip)},
    {"count", 0, "N", "write N instructions at most", SETS(window.count), .least = 1},
    {"stop", 0, NULL, "end the program once --count is reached", SETS(window.ends_run)},
    {"interval", 0, "N", "the instructions in each bbv vector (100M)", SETS(window.interval),
     .least = 1},
    {"quiet", 0, NULL, "no summary on standard error", SETS(run.quiet)},
    SHELL_OPTIONS(run.shell),
    {0},
};

const struct cli_syntax trace_syntax = {
    .introduction =
        "Usage: steady trace [OPTION...] -- PROGRAM [ARGUMENT...]\n"
        "       steady trace [OPTION...] 'COMMAND'\n\n"
        "Writes the instructions that 'steady stat' counts, in the order that they ran;\n"
        "or a timeline of what each thread and core did.\n",
    .groups =
        (const struct option_group[]){
            {"The trace", rows, 0},
            EXACT_OPTION_GROUPS(offsetof(struct trace_options, run.exact)),
            {0},
        },
    .ends_at_operand = true,
};

static enum trace_format choose_format(const struct trace_options *options)
{
    if (options->run.format_name)
        return option_choice("--format", options->run.format_name, format_names);
    for (enum trace_format format = 0; options->run.output && format_names[format]; format++)
        if (strstr(basename(options->run.output), formats[format].in_path))
            return format;
    return TRACE_FORMAT_TEXT;
}

static struct trace_options read_options(int argc, char **argv)
{
    struct trace_options options = {.run.exact = exact_options_default(),
                                    .window.count = UINT64_MAX};

    cli_read_options(argc, argv, &trace_syntax, &options);
    options.format = choose_format(&options);
    if (options.window.ends_run && options.window.count == UINT64_MAX)
        die("--stop needs a --count to stop at");
    if (options.window.interval && options.format != TRACE_FORMAT_BBV)
        die("--interval is for --format bbv");
    if (options.format == TRACE_FORMAT_TIMELINE &&
        (options.window.skip || options.window.count != UINT64_MAX ||
         options.run.exact.probes.function || options.run.exact.probes.region))
        die("a timeline is of the whole run; of the options that narrow a trace, it takes --only");
    options.window.interval = options.window.interval ?: DEFAULT_INTERVAL;
    options.window.mode = formats[options.format].mode;
    options.run.output = options.run.output ?: formats[options.format].default_path;
    exact_events_add(&options.run.exact.events, "instructions");
    return options;
}

static void finish_trace(const struct trace_options *options, const struct exact_run *run)
{
    struct result result = exact_result_create(&run->job);
    uint64_t total = exact_result_add(&result, run)->values[0].count;
    uint64_t written = trace_instructions(run->job.trace_writer);
    bool was_stopped = options->window.ends_run && written == options->window.count;

    if (options->format == TRACE_FORMAT_TIMELINE) {
        timeline_end(trace_stream(run->job.trace_writer), run->record->outcome.rows,
                     run->record->outcome.row_count, options->run.exact.cores);
    } else if (!written) {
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
    if (!options->run.quiet && options->format == TRACE_FORMAT_TIMELINE)
        warn_user("wrote the timeline to '%s', which Perfetto opens", options->run.output);
    else if (!options->run.quiet && was_stopped)
        warn_user("wrote %s instructions to '%s', and stopped the program",
                  group_digits(written).text, options->run.output);
    else if (!options->run.quiet)
        warn_user("wrote %s of the run's %s instructions to '%s'", group_digits(written).text,
                  group_digits(total).text, options->run.output);
    if (!stat_is_repeatable(&result))
        stat_write_verdict(stderr, &result, "steady: ");
    result_free(&result);
}

int trace_main(int argc, char **argv)
{
    struct trace_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.run.shell);
    struct exact_job job = single_run_job(&options.run, &command);

    job.trace = options.window;
    job.trace_writer = trace_open(options.run.output, options.format, options.window.skip);
    if (options.format == TRACE_FORMAT_TIMELINE)
        timeline_begin(trace_stream(job.trace_writer));

    struct exact_run *run = exact_run_to_end(&job);
    int status = exact_explain_end(run);

    if (exact_finished(run))
        finish_trace(&options, run);
    else
        trace_discard(run->job.trace_writer);
    if (!options.run.quiet)
        exact_print_notes(run);
    exact_run_free(run);
    interrupt_reraise();
    command_line_free(&command);
    return status;
}
