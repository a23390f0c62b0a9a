/* `steady stat`: exact counts, with the flags of `perf stat`. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/output_file.h"
#include "cli/cli.h"
#include "exact/control.h"
#include "exact/files_read.h"
#include "exact/repeat.h"
#include "report/stat/stat.h"
#include "result/result_file.h"

#define DEFAULT_EVENTS "instructions,syscalls,context-switches"

struct stat_options {
    struct exact_options exact;
    struct control_options control;
    struct repetition repetition;
    struct stat_style style;
    uint64_t log_fd;
    int detail;
    const char *shell, *separator, *output, *save;
    bool json, append, no_events, per_process, per_thread;
};

static void add_detail(const struct option_use *use)
{
    ++*(int *)use->target;
}

static void list_events(const struct option_use *use)
{
    (void)use;
    exact_events_describe(stdout);
    exit(EXIT_SUCCESS);
}

static void set_separator(const struct option_use *use)
{
    *(const char **)use->target = strcmp(use->value, "\\t") == 0 ? "\t" : use->value;
}

static void clear_switch(const struct option_use *use)
{
    *(bool *)use->target = false;
}

static void refuse_kernel(const struct option_use *use)
{
    (void)use;
    die("exact counts are of user mode only; 'steady time -e instructions:k' counts the kernel");
}

static void refuse_real_time(const struct option_use *use)
{
    die("-%c follows real time, so its counts could not repeat; try --function or --only",
        use->row->letter);
}

static void refuse_attaching(const struct option_use *use)
{
    die("-%c is not supported: steady counts only a command that it starts itself",
        use->row->letter);
}

#define OPTIONS struct stat_options
static const struct option_row counting_rows[] = {
    {"event", 'e', "LIST", "what to count (" DEFAULT_EVENTS ")",
     CALLS_ON(exact.events, exact_add_events),
     .more = "An event that only hardware can give shows as <not supported>."},
    {"detailed", 'd', NULL, "add simulated data caches; -dd adds the others and TLBs",
     CALLS_ON(detail, add_detail)},
    {"list", 0, NULL, "name the events", CALLS(list_events)},
    {"repeat", 'r', "N", "run N times and say whether all agreed; 0 is until Ctrl-C",
     SETS(repetition.runs), .most = INT_MAX, .more = "Every run gets the same standard input."},
    {"no-inherit", 'i', NULL, "leave out child processes", SETS(exact.first_process_only)},
    {"pre", 0, "COMMAND", "run this before each run, uncounted", SETS(repetition.pre)},
    {"post", 0, "COMMAND", "run this after each run, uncounted", SETS(repetition.post)},
    {"delay", 'D', "TIME", "count from this virtual time, in ms; -1 waits for --control",
     CALLS_ON(control, control_set_delay)},
    {"control", 0, "fifo:CTL[,ACK]", "let the program write enable and disable to CTL",
     CALLS_ON(control, control_set_pipes),
     .more = "Each gets an ack on ACK. With fd: in the place of fifo:, they are descriptors."},
    SHELL_OPTIONS(shell),
    {0},
};

static const struct option_row report_rows[] = {
    {"per-process", 0, NULL, "a row for each process and program", SETS(per_process)},
    {"per-thread", 0, NULL, "a row for each thread", SETS(per_thread)},
    {"field-separator", 'x', "SEP", "perf's CSV", CALLS_ON(separator, set_separator)},
    {"json-output", 'j', NULL, "perf's JSON lines", SETS(json)},
    {"output", 'o', "FILE", "write it to FILE", SETS(output)},
    {"append", 0, NULL, "add to that file", SETS(append)},
    {"log-fd", 0, "N", "write it to descriptor N", SETS(log_fd), .least = 1, .most = INT_MAX},
    {"no-big-num", 0, NULL, "no commas in numbers", SETS(style.plain_numbers)},
    {"table", 0, NULL, "list each run's elapsed time", SETS(style.list_times)},
    {"quiet", 0, NULL, "no report", SETS(repetition.is_quiet)},
    {"save", 0, "FILE", "save the result as JSON, for 'steady compare'", SETS(save)},
    {0},
};

/* The rest of perf's flags. Counts are always of user mode, and never scaled. */
static const struct option_row perf_rows[] = {
    {"null", 'n', SETS(no_events)},
    {"sync", SETS(repetition.syncs)},
    {"big-num", 'B', CALLS_ON(style.plain_numbers, clear_switch)},
    {"all-user", CALLS(option_ignore)},
    {"no-scale", CALLS(option_ignore)},
    {"verbose", 'v', CALLS(option_ignore)},
    {"all-kernel", CALLS(refuse_kernel)},
    {"all-cpus", 'a', CALLS(refuse_attaching)},
    {NULL, 'A', CALLS(refuse_attaching)},
    {NULL, 'C', "CPUS", CALLS(refuse_attaching)},
    {"pid", 'p', "PID", CALLS(refuse_attaching)},
    {"tid", 't', "TID", CALLS(refuse_attaching)},
    {"cgroup", 'G', "NAME", CALLS(refuse_attaching)},
    {"interval-print", 'I', "TIME", CALLS(refuse_real_time)},
    {0},
};

const struct cli_syntax stat_syntax = {
    .introduction =
        "Usage: steady stat [OPTION...] -- PROGRAM [ARGUMENT...]\n"
        "       steady stat [OPTION...] 'COMMAND'\n\n"
        "Counts the instructions of a program and all its threads and children. The same\n"
        "inputs give the same count on every run.\n",
    .groups =
        (const struct option_group[]){
            {"Counting", counting_rows, 0},
            {"The report, on standard error", report_rows, 0},
            {NULL, perf_rows, 0},
            EXACT_OPTION_GROUPS(offsetof(struct stat_options, exact)),
            WINDOW_OPTION_GROUP(offsetof(struct stat_options, exact.probes.window)),
            {0},
        },
    .ends_at_operand = true,
};

static struct stat_options read_options(int argc, char **argv)
{
    struct stat_options options = {.exact = exact_options_default(), .repetition.runs = 1};
    exact_events *events = &options.exact.events;

    cli_read_options(argc, argv, &stat_syntax, &options);
    if (options.separator && !*options.separator)
        die("-x needs a separator, such as -x,");
    if (options.separator && options.json)
        die("-x and -j ask for different layouts; choose one");
    if (options.output && options.log_fd)
        die("-o and --log-fd name different places; choose one");
    if (options.no_events && options.save)
        die("-n counts nothing, so there is nothing to --save");
    if (events->count == 0 && !options.no_events)
        exact_events_add(events, DEFAULT_EVENTS);
    if (options.detail > 0)
        exact_events_add(events, "L1-dcache-loads,L1-dcache-load-misses,LLC-load-misses");
    if (options.detail > 1)
        exact_events_add(events, "L1-icache-load-misses,dTLB-load-misses,iTLB-load-misses");
    options.style.repeated = options.repetition.runs != 1;
    options.style.rows = options.per_thread    ? STAT_PER_THREAD
                         : options.per_process ? STAT_PER_PROCESS
                                               : STAT_TOTALS;
    options.repetition.notes_prefix = options.separator || options.json ? "steady: " : " ";
    options.repetition.keeps_rows = options.style.rows != STAT_TOTALS;
    return options;
}

static void write_report(const struct stat_options *options, const struct result *result,
                         FILE *stream)
{
    if (options->separator)
        stat_write_csv(stream, result, options->style, options->separator);
    else if (options->json)
        stat_write_json(stream, result, options->style);
    else
        stat_write_text(stream, result, options->style);
    fflush(stream);
    /* perf's layouts have no place for it. */
    if ((options->separator || options->json) && stat_needs_verdict(result))
        stat_write_verdict(stderr, result, "steady: ");
    /* Scripts parse standard error then, so the notes go only to a person. */
    if ((options->separator || options->json) && options->style.notes && isatty(STDERR_FILENO))
        fputs(options->style.notes, stderr);
}

static FILE *open_descriptor(int fd)
{
    FILE *stream = fdopen(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");

    if (!stream)
        die("cannot write the report: descriptor %d is not open for writing", fd);
    if (fd > STDERR_FILENO)
        close(fd); /* the program has no use for it */
    return stream;
}

static struct output_file *open_report(const struct stat_options *options)
{
    if (options->repetition.is_quiet || !options->output)
        return NULL;

    struct output_file *file =
        options->append ? output_file_append(options->output) : output_file_open(options->output);
    time_t now = time(NULL);

    if (!options->json && strcmp(options->output, "-") != 0)
        fprintf(file->stream, "# started on %s\n", ctime(&now));
    return file;
}

int stat_main(int argc, char **argv)
{
    struct stat_options options = read_options(argc, argv);
    struct command_line command = cli_measured_command(argc, argv, options.shell);
    struct exact_job job = {.options = options.exact, .command = &command};
    struct output_file *report = open_report(&options);
    struct output_file *saved = options.save ? output_file_open(options.save) : NULL;
    FILE *log = options.log_fd ? open_descriptor((int)options.log_fd) : stderr;

    control_to_job(&options.control, &job);

    struct result result = exact_result_create(&job);
    struct files_read *files = saved ? files_read_watch(&job) : NULL;

    control_describe(&options.control, &result.settings);
    if (options.style.repeated)
        job.input = cli_repeatable_input();
    interrupt_catch();

    struct repeated repeated = exact_repeat(&options.repetition, job, &result);

    control_refuse_outsiders(&options.control);
    options.style.notes = repeated.notes;
    if (result.runs.count && !options.repetition.is_quiet)
        write_report(&options, &result, report ? report->stream : log);
    if (result.runs.count && report)
        output_file_commit(report);
    else if (report)
        output_file_discard(report);
    if (repeated.any_finished && saved) {
        exact_result_describe_inputs(&result, &job);
        files_read_describe(files, &result.inputs);
        result_write(&result, saved->stream);
        output_file_commit(saved);
    } else if (saved) {
        output_file_discard(saved);
    }
    if (log != stderr && ferror(log))
        die("cannot write the report to descriptor %d", (int)options.log_fd);
    interrupt_reraise();
    result_free(&result);
    files_read_free(files);
    exact_input_free(job.input);
    command_line_free(&command);
    free(repeated.notes);
    return repeated.exit_status;
}
