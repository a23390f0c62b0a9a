/* `steady trace`: a part of the execution, for a simulator. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/parse.h"
#include "base/path.h"
#include "base/terminal.h"
#include "cli/cli.h"
#include "cli/trace_options.h"
#include "exact/paths.h"
#include "report/stat/stat.h"
#include "report/trace/index.h"
#include "report/trace/timeline.h"

/* In the order of `enum trace_format`. */
static const char *const format_names[] = {"text", "champsim", "bbv", "din",
                                           "xdin", "perfetto", NULL};
static const struct {
    const char *default_path, *extension;
    enum trace_mode mode;
} formats[] = {
    {"trace.txt", "txt", TRACE_ALL_ACCESSES},
    {"trace.champsim.xz", "champsim", TRACE_LINE_ACCESSES},
    {"trace.bb", "bb", TRACE_BLOCK_VECTORS},
    {"trace.din", "din", TRACE_ALL_ACCESSES},
    {"trace.xdin", "xdin", TRACE_ALL_ACCESSES},
    {"timeline.json", "json", TRACE_NONE},
};

#define OPTIONS struct trace_options
static const struct option_row rows[] = {
    {"format", 0, "FORMAT",
     "text, champsim, bbv (SimPoint), din or xdin (Dinero), or perfetto for a timeline; by default "
     "the one in FILE's name, or text",
     SETS(run.format_name)},
    {"output", 'o', "FILE",
     "where to write it (trace.txt, trace.champsim.xz, trace.bb, trace.din, timeline.json); .gz, "
     ".xz, .zst and .bz2 compress; with -, the program's own output goes to standard error",
     SETS(run.output)},
    {"stop", 0, NULL, "end the program once --count or the last window is reached", SETS(stops)},
    {"interval", 0, "N", "the instructions in each bbv vector (100M), or in each of --windows",
     SETS(interval), .least = 1},
    {"quiet", 0, NULL, "no summary on standard error", SETS(run.quiet)},
    SHELL_OPTIONS(run.shell),
    {0},
};

static const struct option_row directory_rows[] = {
    {"windows", 0, "N",
     "pick up to N windows that stand for the run, and list them in windows.json", SETS(windows),
     .least = 1, .most = MAX_TRACE_WINDOWS,
     .more = "The program runs twice: to pick the windows, and to write them."},
    {"warmup", 0, "N", "the instructions to write ahead of each window (as many as it has)",
     SETS(warmup)},
    {"per-thread", 0, NULL, "a file for each thread, listed in threads.json", SETS(per_thread)},
    {"compress", 0, "xz|gz|zst|bz2|none", "how those files are compressed (xz)", SETS(compression)},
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
            WINDOW_OPTION_GROUP(offsetof(struct trace_options, window)),
            {"Several files, in the directory of -o (champsim by default)", directory_rows, 0},
            EXACT_OPTION_GROUPS(offsetof(struct trace_options, run.exact)),
            {0},
        },
    .ends_at_operand = true,
};

static bool fills_directory(const struct trace_options *options)
{
    return options->windows || options->per_thread;
}

/* The last extension that is a format's decides. ChampSim's files have many names. */
static enum trace_format format_in_name(const char *name, enum trace_format otherwise)
{
    char *copy = xstrdup(name);
    int found = -1;

    for (char *dot; found < 0 && (dot = strrchr(copy, '.')); *dot = '\0')
        for (int format = 0; format_names[format]; format++)
            if (strcasecmp(dot + 1, formats[format].extension) == 0 ||
                strcasecmp(dot + 1, format_names[format]) == 0 ||
                (format == TRACE_FORMAT_CHAMPSIM && strcasestr(dot, "champsim")))
                found = format;
    free(copy);
    if (found >= 0)
        return found;
    return strcasestr(name, "champsim") ? TRACE_FORMAT_CHAMPSIM : otherwise;
}

static enum trace_format choose_format(const struct trace_options *options)
{
    if (options->run.format_name)
        return option_choice("--format", options->run.format_name, format_names);
    return format_in_name(basename(options->run.output ?: ""),
                          fills_directory(options) ? TRACE_FORMAT_CHAMPSIM : TRACE_FORMAT_TEXT);
}

static void check_directory_options(const struct trace_options *options)
{
    const char *option = options->windows ? "--windows" : "--per-thread";

    if (options->warmup != TRACE_WARMUP_UNCHOSEN && !options->windows)
        die("--warmup is for --windows");
    if (options->compression && !fills_directory(options))
        die("--compress is for --windows and --per-thread; one file is compressed as its name "
            "says");
    if (!fills_directory(options))
        return;
    if (options->windows && options->per_thread)
        die("a window is of all threads together, so --windows does not go with --per-thread");
    if (options->format == TRACE_FORMAT_BBV || options->format == TRACE_FORMAT_TIMELINE)
        die("%s writes instructions, so its format is champsim, text, din or xdin", option);
    if (!options->run.output || named_descriptor(options->run.output) >= 0)
        die("%s writes several files; name a directory for them with -o", option);
}

static struct trace_options read_options(int argc, char **argv)
{
    static const char *const compressions[] = {"none", "xz", "gz", "zst", "bz2", NULL};
    struct trace_options options = {.run.exact = exact_options_default(),
                                    .window.count = UINT64_MAX,
                                    .warmup = TRACE_WARMUP_UNCHOSEN};

    cli_read_options(argc, argv, &trace_syntax, &options);
    options.format = choose_format(&options);
    check_directory_options(&options);
    if (options.stops && options.window.count == UINT64_MAX && !options.windows)
        die("--stop needs a --count to stop at");
    if (options.interval && options.format != TRACE_FORMAT_BBV && !options.windows)
        die("--interval is for --format bbv, and for --windows");
    if (options.format == TRACE_FORMAT_TIMELINE &&
        (options.window.skip || options.window.count != UINT64_MAX ||
         options.run.exact.probes.function || options.run.exact.probes.region))
        die("a timeline is of the whole run; of the options that narrow a trace, it takes --only");

    int compression = option_choice("--compress", options.compression ?: "xz", compressions);

    options.suffix = xasprintf(".%s%s%s", formats[options.format].extension, compression ? "." : "",
                               compression ? compressions[compression] : "");
    options.mode = formats[options.format].mode;
    options.run.output = options.run.output ?: formats[options.format].default_path;
    exact_events_add(&options.run.exact.events, "instructions");
    return options;
}

struct trace_settings trace_window_settings(const struct trace_options *options)
{
    return (struct trace_settings){
        .mode = options->mode,
        .window_count = options->mode != TRACE_NONE,
        .windows = {options->window},
        .interval = options->interval ?: TRACE_LONGEST_INTERVAL,
        .ends_run = options->stops && options->window.count != UINT64_MAX,
    };
}

/* The program must not see a directory that a plain run of it would not. */
struct output_file *trace_open_index(const struct trace_options *options, const char *name)
{
    const char *directory = options->run.output;
    char *path = xasprintf("%s/%s", directory, name);

    if (access(directory, F_OK) != 0) {
        path_make_directories(directory);
        exact_hide_file(directory);
    }

    struct output_file *index = output_file_open(path);

    free(path);
    return index;
}

void trace_refuse_empty(const struct trace_options *options, const struct exact_run *run,
                        uint64_t traced)
{
    if (!traced)
        die("--skip %s leaves nothing to trace: the run counted %s instructions",
            group_digits(options->window.skip).text, group_digits(exact_instructions(run)).text);
}

struct result trace_finish(const struct exact_run *run)
{
    struct result result = exact_result_create(&run->job);

    exact_result_add(&result, run);
    /* Not sooner, or the program would inherit it. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    trace_commit(run->job.trace_writer);
    if (stat_needs_verdict(&result))
        stat_write_verdict(stderr, &result, "steady: ");
    return result;
}

static void summarise(const struct trace_options *options, const struct exact_run *run)
{
    const struct trace_writer *writer = run->job.trace_writer;
    const struct trace_piece *whole =
        options->format == TRACE_FORMAT_CHAMPSIM && !options->per_thread ? writer->pieces.items
                                                                         : NULL;
    struct grouped_digits written =
        group_digits(whole ? whole->instructions : writer->instructions);
    const char *path = options->run.output;

    if (options->format == TRACE_FORMAT_TIMELINE)
        warn_user("wrote the timeline to '%s', which Perfetto opens", path);
    else if (options->stops && writer->instructions == options->window.count)
        warn_user("wrote %s instructions to '%s', and stopped the program", written.text, path);
    else
        warn_user("wrote %s of the run's %s instructions to '%s'", written.text,
                  group_digits(exact_instructions(run)).text, path);
    if (whole && whole->records != whole->instructions)
        warn_user("they make %s records, since a long copy takes several",
                  group_digits(whole->records).text);
    if (options->per_thread)
        warn_user("threads.json there lists the files of %zu thread%s", writer->pieces.count,
                  writer->pieces.count == 1 ? "" : "s");
    if (writer->vectors.left_out)
        warn_user("the last %s are under half an interval, and have no vector",
                  group_digits(writer->vectors.left_out).text);
    if (writer->vectors.folded_count)
        warn_user(
            "in %s of the vectors the rarest blocks were added to others, to keep lines short",
            group_digits(writer->vectors.folded_count).text);
}

static void finish_one_run(const struct trace_options *options, const struct exact_run *run,
                           struct output_file *index)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    struct trace_writer *writer = run->job.trace_writer;
    uint64_t traced = writer->instructions + writer->vectors.left_out;

    if (options->format == TRACE_FORMAT_TIMELINE)
        timeline_end(trace_stream(writer), outcome->rows, outcome->row_count,
                     options->run.exact.cores);
    else
        trace_refuse_empty(options, run, traced);

    struct result result = trace_finish(run);

    if (index) {
        index_write_threads(index->stream, &result, writer, outcome->rows, outcome->row_count);
        output_file_commit(index);
    }
    if (traced < options->window.count && options->window.count != UINT64_MAX)
        warn_user("the run ended after %s of the %s instructions asked for",
                  group_digits(traced).text, group_digits(options->window.count).text);
    if (!options->run.quiet)
        summarise(options, run);
    result_free(&result);
}

static int trace_one_run(const struct trace_options *options, struct exact_job job)
{
    struct trace_writer writer = {.format = options->format};
    struct output_file *index =
        options->per_thread ? trace_open_index(options, "threads.json") : NULL;

    if (options->per_thread) {
        writer.thread_directory = options->run.output;
        writer.thread_suffix = options->suffix;
    } else {
        trace_add_whole(&writer, xstrdup(options->run.output), options->window.count);
    }
    if (options->format == TRACE_FORMAT_TIMELINE)
        timeline_begin(trace_stream(&writer));
    job.trace = trace_window_settings(options);
    job.trace_writer = &writer;

    struct exact_run *run = exact_run_to_end(&job);
    int status = exact_explain_end(run);

    if (exact_finished(run))
        finish_one_run(options, run, index);
    else if (index)
        output_file_discard(index);
    if (!options->run.quiet)
        exact_print_notes(run);
    exact_run_free(run);
    trace_free(&writer);
    return status;
}

int trace_main(int argc, char **argv)
{
    struct trace_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.run.shell);
    int status = (options.windows ? trace_windows : trace_one_run)(
        &options, single_run_job(&options.run, &command));

    interrupt_reraise();
    command_line_free(&command);
    free(options.suffix);
    return status;
}
