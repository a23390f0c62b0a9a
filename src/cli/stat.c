/* `steady stat`: exact counts, with the flags of `perf stat`. */
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/output_file.h"
#include "base/parse.h"
#include "cli/cli.h"
#include "exact/exact.h"
#include "report/stat/stat.h"
#include "result/result_file.h"

#define DEFAULT_EVENTS "instructions,syscalls,context-switches"

// clang-format off
static const char help[] =
    "Usage: steady stat [OPTION...] -- PROGRAM [ARGUMENT...]\n"
    "       steady stat [OPTION...] 'COMMAND'\n\n"
    "Counts the instructions of a program and all its threads and children. The same\n"
    "inputs give the same count on every run.\n\n"
    "Counting:\n"
    "  -e, --event LIST       what to count (" DEFAULT_EVENTS ")\n"
    "  -d, --detailed         add simulated data caches; -dd adds the others and TLBs\n"
    "      --list             name the events\n"
    "  -r, --repeat N         run N times and say whether all agreed; 0 is until Ctrl-C\n"
    "  -i, --no-inherit       leave out child processes\n"
    "      --pre COMMAND      run this before each run, uncounted\n"
    "      --post COMMAND     and this after it\n"
    "  -S, --shell SHELL      run the command under SHELL; -N, never under one\n\n"
    "The report, on standard error:\n"
    "      --per-process      a row for each process and program\n"
    "      --per-thread       a row for each thread\n"
    "  -x, --field-separator SEP  perf's CSV\n"
    "  -j, --json-output      perf's JSON lines\n"
    "  -o, --output FILE      write it to FILE; --append adds to it\n"
    "      --log-fd N         write it to descriptor N\n"
    "      --no-big-num       no commas in numbers\n"
    "      --table            list each run's elapsed time\n"
    "      --quiet            no report\n"
    "      --save FILE        save the result as JSON, for 'steady compare'\n\n"
    EXACT_OPTIONS_HELP;
// clang-format on

enum {
    OPTION_APPEND = 256,
    OPTION_LOG_FD,
    OPTION_PRE,
    OPTION_POST,
    OPTION_PER_PROCESS,
    OPTION_PER_THREAD,
    OPTION_SAVE,
    OPTION_LIST,
    OPTION_TABLE,
    OPTION_QUIET,
    OPTION_SYNC,
    OPTION_NO_BIG_NUM,
    OPTION_NO_EFFECT,
    OPTION_ALL_KERNEL,
};

static const struct option long_options[] = {
    {"event", required_argument, NULL, 'e'},
    {"detailed", no_argument, NULL, 'd'},
    {"null", no_argument, NULL, 'n'},
    {"list", no_argument, NULL, OPTION_LIST},
    {"repeat", required_argument, NULL, 'r'},
    {"no-inherit", no_argument, NULL, 'i'},
    {"pre", required_argument, NULL, OPTION_PRE},
    {"post", required_argument, NULL, OPTION_POST},
    {"sync", no_argument, NULL, OPTION_SYNC},
    {"shell", required_argument, NULL, 'S'},
    {"per-process", no_argument, NULL, OPTION_PER_PROCESS},
    {"per-thread", no_argument, NULL, OPTION_PER_THREAD},
    {"field-separator", required_argument, NULL, 'x'},
    {"json-output", no_argument, NULL, 'j'},
    {"output", required_argument, NULL, 'o'},
    {"append", no_argument, NULL, OPTION_APPEND},
    {"log-fd", required_argument, NULL, OPTION_LOG_FD},
    {"big-num", no_argument, NULL, 'B'},
    {"no-big-num", no_argument, NULL, OPTION_NO_BIG_NUM},
    {"table", no_argument, NULL, OPTION_TABLE},
    {"quiet", no_argument, NULL, OPTION_QUIET},
    {"save", required_argument, NULL, OPTION_SAVE},
    /* Counts are always of user mode, and never scaled. */
    {"all-user", no_argument, NULL, OPTION_NO_EFFECT},
    {"no-scale", no_argument, NULL, OPTION_NO_EFFECT},
    {"verbose", no_argument, NULL, 'v'},
    /* Refused, each with its reason. */
    {"all-kernel", no_argument, NULL, OPTION_ALL_KERNEL},
    {"all-cpus", no_argument, NULL, 'a'},
    {"pid", required_argument, NULL, 'p'},
    {"tid", required_argument, NULL, 't'},
    {"cgroup", required_argument, NULL, 'G'},
    {"delay", required_argument, NULL, 'D'},
    {"interval-print", required_argument, NULL, 'I'},
    EXACT_LONG_OPTIONS,
    {0},
};

static const struct cli_syntax syntax = {"+e:dnr:iS:Nx:jo:BvaAC:p:t:G:D:I:", long_options, help};

struct stat_options {
    struct exact_options exact;
    struct stat_style style;
    uint64_t runs; /* 0 for no limit */
    int detail, log_fd;
    const char *shell, *pre, *post, *separator, *output, *save;
    bool json, append, quiet, sync, no_events;
};

static void refuse_option(int code)
{
    if (code == OPTION_ALL_KERNEL)
        die("exact counts are of user mode only; 'steady time -e instructions:k' counts the "
            "kernel");
    if (code == 'D' || code == 'I')
        die("-%c follows real time, so its counts could not repeat; try --function or --only",
            code);
    die("-%c is not supported: steady counts only a command that it starts itself", code);
}

static void apply_report_option(struct stat_options *options, int code, const char *value)
{
    switch (code) {
    case OPTION_PER_PROCESS:
        options->style.rows = MAX(options->style.rows, STAT_PER_PROCESS);
        break;
    case OPTION_PER_THREAD:
        options->style.rows = STAT_PER_THREAD;
        break;
    case 'x':
        options->separator = strcmp(value, "\\t") == 0 ? "\t" : value;
        break;
    case 'j':
        options->json = true;
        break;
    case 'o':
        options->output = value;
        break;
    case OPTION_APPEND:
        options->append = true;
        break;
    case OPTION_LOG_FD:
        options->log_fd = (int)option_count("--log-fd", value, 1, INT_MAX);
        break;
    case 'B':
    case OPTION_NO_BIG_NUM:
        options->style.plain_numbers = code != 'B';
        break;
    case OPTION_TABLE:
        options->style.list_times = true;
        break;
    case OPTION_QUIET:
        options->quiet = true;
        break;
    case OPTION_SAVE:
        options->save = value;
        break;
    case 'v':
    case OPTION_NO_EFFECT:
        break;
    default:
        refuse_option(code);
    }
}

static void apply_option(struct stat_options *options, int code, const char *value)
{
    switch (code) {
    case 'e':
        exact_events_add(&options->exact.events, value);
        break;
    case 'd':
        options->detail++;
        break;
    case 'n':
        options->no_events = true;
        break;
    case OPTION_LIST:
        exact_events_describe(stdout);
        exit(EXIT_SUCCESS);
    case 'r':
        options->runs = option_count("--repeat", value, 0, INT_MAX);
        break;
    case 'i':
        options->exact.first_process_only = true;
        break;
    case OPTION_PRE:
        options->pre = value;
        break;
    case OPTION_POST:
        options->post = value;
        break;
    case OPTION_SYNC:
        options->sync = true;
        break;
    case 'S':
        if (*value == '-')
            die("-S needs the name of a shell; perf's -S is --sync here");
        options->shell = value;
        break;
    case 'N':
        options->shell = "none";
        break;
    default:
        if (!exact_options_apply(&options->exact, code, value))
            apply_report_option(options, code, value);
    }
}

static struct stat_options read_options(int argc, char **argv)
{
    struct stat_options options = {.exact = exact_options_default(), .runs = 1};
    exact_events *events = &options.exact.events;

    for (int code; (code = cli_next_option(argc, argv, &syntax)) != -1;)
        apply_option(&options, code, optarg);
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
    options.style.repeated = options.runs != 1;
    return options;
}

/* A run that was cut short is reported only if no other finished. */
static void keep_run(const struct stat_options *options, struct result *result,
                     const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    bool was_stopped = outcome->end == END_TIMED_OUT || outcome->end == END_INTERRUPTED;

    if (!exact_finished(run) && !(was_stopped && outcome->row_count && result->runs.count == 0))
        return;
    exact_result_add(result, run);
    if (options->style.rows != STAT_TOTALS && result->runs.count == 1)
        exact_result_add_rows(result, run);
}

/* Gives the exit status. Sets `any_finished` if a run reached its own end. */
static int run_all(const struct stat_options *options, struct exact_job job, struct result *result,
                   bool *any_finished)
{
    char label[32] = "";
    int status = 0;
    bool finished = true;

    job.progress = options->quiet ? NULL : label;
    for (uint64_t done = 0; finished && (!options->runs || done < options->runs); done++) {
        if (options->style.repeated)
            snprintf(label, sizeof label, "run %zu: ", result->runs.count + 1);
        cli_run_hook("--pre", options->pre);
        if (interrupt_signal())
            break;
        if (options->sync)
            sync();

        struct exact_run *run = exact_run_to_end(&job);

        finished = exact_finished(run);
        *any_finished |= finished;
        status = exact_explain_end(run);
        keep_run(options, result, run);
        exact_run_free(run);
        cli_run_hook("--post", options->post);
    }
    return status;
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
    if ((options->separator || options->json) && !stat_is_repeatable(result))
        stat_write_verdict(stderr, result, "steady: ");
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
    if (options->quiet || !options->output)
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
    FILE *log = options.log_fd ? open_descriptor(options.log_fd) : stderr;
    struct result result = exact_result_create(&job);
    bool any_finished = false;

    if (options.style.repeated)
        job.input = cli_repeatable_input();
    interrupt_catch();

    int status = run_all(&options, job, &result, &any_finished);

    if (result.runs.count && !options.quiet)
        write_report(&options, &result, report ? report->stream : log);
    if (result.runs.count && report)
        output_file_commit(report);
    else if (report)
        output_file_discard(report);
    if (any_finished && saved) {
        exact_result_describe_inputs(&result, &job);
        result_write(&result, saved->stream);
        output_file_commit(saved);
    } else if (saved) {
        output_file_discard(saved);
    }
    if (log != stderr && ferror(log))
        die("cannot write the report to descriptor %d", options.log_fd);
    interrupt_reraise();
    result_free(&result);
    exact_input_free(job.input);
    command_line_free(&command);
    return status;
}
