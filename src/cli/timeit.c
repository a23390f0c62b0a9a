/* `steady-timeit`: a drop-in for the LLVM test-suite's `timeit`. Its options are read as that
 * program reads them, which `getopt_long` would not do. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/terminal.h"
#include "cli/cli.h"
#include "exact/exact.h"
#include "native/timeit.h"
#include "report/time/timeit.h"

#define USUAL_STACK_BYTES (8 * MIB)

enum mode {
    MODE_NATIVE,
    MODE_TASK_CLOCK,
    MODE_EXACT,
    MODE_CYCLES,
};

struct timeit_options {
    struct timeit_job job;
    const char *summary;
    enum mode mode;
    bool posix, reports_memory, appends_status;
};

/* Shared with the child that runs the engine. */
static struct exact_times {
    bool finished;
    int wait_status;
    int64_t user_ns, system_ns, virtual_ns, peak_bytes;
    char more[1 << 15]; /* for the summary */
} * exact_times;

static _Noreturn void refuse(const char *problem, const char *word)
{
    fprintf(stderr, "error: %s%s%s%s\n", problem, *word ? " '" : "", word, *word ? "'" : "");
    cli_write_help(stderr, &timeit_syntax);
    exit(EXIT_FAILURE);
}

static void print_help(const struct option_use *use)
{
    (void)use;
    cli_write_help(stderr, &timeit_syntax);
    exit(EXIT_SUCCESS);
}

static void set_timeout(const struct option_use *use)
{
    *(unsigned *)use->target = (unsigned)atoi(use->value);
}

static void redirect_both(const struct option_use *use)
{
    struct timeit_job *job = use->target;

    job->redirects[STDOUT_FILENO] = job->redirects[STDERR_FILENO] = use->value;
}

static void set_limit(const struct option_use *use)
{
    *(struct timeit_limit *)use->target = (struct timeit_limit){true, (rlim_t)atoll(use->value)};
}

#define OPTIONS struct timeit_options
static const struct option_row rows[] = {
    {"help", 'h', NULL, "show this text", CALLS(print_help)},
    {"posix", 'p', NULL, "report on three lines", SETS(posix)},
    {"timeout", 't', "SECONDS", "kill the command after this real time",
     CALLS_ON(job.timeout_s, set_timeout)},
    {"chdir", 'c', "DIR", "run the command in DIR", SETS(job.directory),
     .more = "The files named in other options are not affected."},
    {"summary", 0, "FILE", "write the exit status and times to FILE", SETS(summary)},
    {"report-maxrss", 0, NULL, "add the peak memory, in bytes", SETS(reports_memory)},
    {"redirect-input", 0, "FILE", "redirect standard input", SETS(job.redirects[STDIN_FILENO])},
    {"redirect-stdout", 0, "FILE", "redirect standard output", SETS(job.redirects[STDOUT_FILENO])},
    {"redirect-stderr", 0, "FILE", "redirect standard error", SETS(job.redirects[STDERR_FILENO])},
    {"redirect-output", 0, "FILE", "redirect standard output and error both",
     CALLS_ON(job, redirect_both)},
    {"append-exitstatus", 0, NULL, "add 'exit N' to the redirected output, and exit with 0",
     SETS(appends_status)},
    {"limit-cpu", 0, "SECONDS", "limit CPU time", CALLS_ON(job.limits[RLIMIT_CPU], set_limit)},
    {"limit-stack-size", 0, "BYTES", "limit the stack",
     CALLS_ON(job.limits[RLIMIT_STACK], set_limit)},
    {"limit-data-size", 0, "BYTES", "limit the data segment",
     CALLS_ON(job.limits[RLIMIT_DATA], set_limit)},
    {"limit-rss-size", 0, "BYTES", "limit resident memory",
     CALLS_ON(job.limits[RLIMIT_RSS], set_limit)},
    {"limit-file-size", 0, "BYTES", "limit the size of a file",
     CALLS_ON(job.limits[RLIMIT_FSIZE], set_limit)},
    {"limit-core", 0, "BYTES", "limit a core dump", CALLS_ON(job.limits[RLIMIT_CORE], set_limit)},
    {"limit-file-count", 0, "N", "limit open files",
     CALLS_ON(job.limits[RLIMIT_NOFILE], set_limit)},
    {"limit-subprocess-count", 0, "N", "limit processes",
     CALLS_ON(job.limits[RLIMIT_NPROC], set_limit)},
    {0},
};

const struct cli_syntax timeit_syntax = {
    .introduction = "usage: steady-timeit [options] command ... arguments ...\n"
                    "Runs a command and reports its times, as the LLVM test-suite's timeit does.\n",
    .groups =
        (const struct option_group[]){
            {"Options", rows, 0},
            {0},
        },
    .conclusion = "STEADY_TIMEIT=task-clock reports all CPU time as user time, which is steadier.\n"
                  "STEADY_TIMEIT=exact reports each instruction as one nanosecond of user time.\n"
                  "STEADY_TIMEIT=cycles reports the times of a modelled processor.\n",
};

static const struct option_row *find_row(const char *word)
{
    for (const struct option_row *row = rows; row->apply; row++)
        if (word[1] == '-' ? option_is_named(row, word + 2)
                           : word[1] && word[1] == row->letter && !word[2])
            return row;
    refuse("invalid argument", word);
}

static struct timeit_options read_options(char **words)
{
    struct timeit_options options = {0};

    for (; *words && **words == '-'; words++) {
        const struct option_row *row = find_row(*words);

        if (row->value && !*++words)
            refuse("a value is missing after", words[-1]);
        option_apply(timeit_syntax.groups,
                     (struct option_use){row, .value = row->value ? *words : NULL}, &options);
    }
    if (!*words)
        refuse("no command (or arguments) was given", "");
    options.job.argv = words;
    return options;
}

static enum mode read_mode(void)
{
    const char *name = getenv("STEADY_TIMEIT");

    if (!name || !*name || strcmp(name, "native") == 0)
        return MODE_NATIVE;
    if (strcmp(name, "task-clock") == 0)
        return MODE_TASK_CLOCK;
    if (strcmp(name, "cycles") == 0)
        return MODE_CYCLES;
    if (strcmp(name, "exact") != 0)
        refuse("STEADY_TIMEIT must be native, task-clock, exact or cycles, not", name);
    return MODE_EXACT;
}

/* Tests run many at a time, each in a directory of its own, and must not move each other's counts.
 */
static void adjust_settings(struct engine_settings *settings, void *context)
{
    const struct timeit_job *job = context;
    struct rlimit stack;

    settings->is_kept_apart = true;
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        settings->has_limit[resource] = job->limits[resource].is_set;
        settings->limits[resource] = job->limits[resource].value;
    }
    /* SPEC's and Fortran's tests rely on a 'ulimit -s' around the whole suite. */
    if (!job->limits[RLIMIT_STACK].is_set && getrlimit(RLIMIT_STACK, &stack) == 0 &&
        stack.rlim_cur > USUAL_STACK_BYTES) {
        settings->has_limit[RLIMIT_STACK] = true;
        settings->limits[RLIMIT_STACK] = stack.rlim_cur;
    }
}

static int64_t count_of(const struct result *result, const char *name)
{
    int event = result_find_event(result, name);

    return event < 0 ? -1 : (int64_t)result->runs.items[0].values[event].count;
}

/* The test-suite passes over lines that it does not know, unless they start with "user". */
static void describe_run(const struct exact_run *run, int message_fd)
{
    struct result result = exact_result_create(&run->job);
    bool is_modelled = run->job.options.clock == CLOCK_BY_CYCLES;
    FILE *stream = fmemopen(exact_times->more, sizeof exact_times->more - 1, "w");

    exact_result_add(&result, run);
    exact_times->finished = true;
    exact_times->wait_status = run->record->outcome.wait_status;
    exact_times->virtual_ns = run->record->outcome.virtual_ns;
    exact_times->user_ns = count_of(&result, is_modelled ? "user_time" : "instructions");
    exact_times->system_ns = is_modelled ? count_of(&result, "system_time") : 0;
    exact_times->peak_bytes = count_of(&result, "peak-memory");
    fprintf(stream, "instructions %" PRId64 "\n", count_of(&result, "instructions"));
    for (size_t i = 0; i < result.caveats.count; i++) {
        dprintf(message_fd, "steady: the count may vary: %s\n", result.caveats.items[i].text);
        fprintf(stream, "%-10s %s: ", "caveat", result.caveats.items[i].kind);
        terminal_put_text(stream, result.caveats.items[i].text);
        fputc('\n', stream);
    }
    fclose(stream);
    result_free(&result);
}

/* The test-suite compares the command's standard error with a reference, so what steady has to say
 * goes to `message_fd`. */
static int run_exactly(const struct timeit_job *job, int message_fd)
{
    const struct timeit_options *options = CONTAINER_OF(job, struct timeit_options, job);
    struct command_line command = command_line_from_words(job->argv);
    struct exact_job counted = {.options = exact_options_default(), .command = &command};

    /* The test-suite checks the files that a test writes, and its times have to repeat. */
    VECTOR_PUSH(&counted.options.real_trees, "/");
    counted.options.epoch_s = ENGINE_DEFAULT_EPOCH_S;
    exact_events_add(&counted.options.events, "instructions,user_time,system_time");
    if (options->reports_memory)
        exact_events_add(&counted.options.events, "peak-memory");
    if (options->mode == MODE_CYCLES)
        counted.options.clock = CLOCK_BY_CYCLES;
    counted.adjust = adjust_settings;
    counted.context = (void *)job;

    struct exact_run *run = exact_run_to_end(&counted);
    const struct engine_outcome *outcome = &run->record->outcome;

    if (outcome->end == END_NOT_FOUND)
        return timeit_explain_exec_error(ENOENT);
    dup2(message_fd, STDERR_FILENO);
    if (exact_finished(run))
        describe_run(run, message_fd);

    int status = exact_explain_end(run);

    return status == EXIT_CANNOT_MEASURE ? TIMEIT_MONITOR_FAILED : status;
}

static int fail(const char *call, const char *path)
{
    fprintf(stderr, "%s: %s: %s\n", call, strerror(errno), path);
    return TIMEIT_MONITOR_FAILED;
}

static struct timeit_report measure(struct timeit_options *options)
{
    enum mode mode = options->mode;
    struct timeit_usage usage = {0};

    options->job.run_instead = mode >= MODE_EXACT ? run_exactly : NULL;

    int status = timeit_run(&options->job, &usage);
    struct timeit_report report = {
        .has_times = true,
        .decimals = mode == MODE_NATIVE ? 4 : 6,
        .real_ns = usage.real_ns,
        .user_ns = usage.user_ns + (mode == MODE_TASK_CLOCK ? usage.system_ns : 0),
        .system_ns = mode == MODE_TASK_CLOCK ? 0 : usage.system_ns,
        .peak_bytes = options->reports_memory ? usage.peak_bytes : -1,
    };

    if (mode >= MODE_EXACT) {
        status = exact_times->finished ? exact_times->wait_status : status;
        report = (struct timeit_report){
            .has_times = exact_times->finished,
            .decimals = 9,
            .real_ns = exact_times->virtual_ns,
            .user_ns = exact_times->user_ns,
            .system_ns = exact_times->system_ns,
            .peak_bytes = exact_times->peak_bytes,
            .more = exact_times->more,
        };
    }
    if (WIFSIGNALED(status))
        fprintf(stderr, "%s: error: child terminated by signal %d\n", program_invocation_name,
                WTERMSIG(status));
    report.exit_status = shell_status_from_wait(status);
    return report;
}

static int append_status(const char *path, int status)
{
    if (!path) {
        fputs("error: --append-exitstatus needs --redirect-stdout or --redirect-output\n", stderr);
        return TIMEIT_MONITOR_FAILED;
    }

    FILE *stream = fopen(path, "a");

    if (!stream)
        return fail("fopen", path);
    fprintf(stream, "exit %d\n", status);
    return fclose(stream) == 0 ? EXIT_SUCCESS : fail("fclose", path);
}

int timeit_main(int argc, char **argv)
{
    struct timeit_options options = read_options(argv + (argc > 0));

    options.mode = read_mode();
    exact_times =
        mmap(NULL, sizeof *exact_times, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exact_times == MAP_FAILED)
        return fail("mmap", "room for the counts");

    struct timeit_report report = measure(&options);

    if (options.summary) {
        FILE *stream = fopen(options.summary, "w");

        if (!stream)
            return fail("fopen", options.summary);
        timeit_write(stream, &report, TIMEIT_SUMMARY);
        if (fclose(stream) != 0)
            return fail("fclose", options.summary);
    } else {
        timeit_write(stderr, &report, options.posix ? TIMEIT_POSIX : TIMEIT_ONE_LINE);
    }
    if (options.appends_status)
        return append_status(options.job.redirects[STDOUT_FILENO], report.exit_status);
    return report.exit_status;
}
