/* `steady-timeit`: a drop-in for the LLVM test-suite's `timeit`. Its options are read as that
 * program reads them, which `getopt_long` would not do. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "exact/exact.h"
#include "native/timeit.h"
#include "report/time/timeit.h"

static const char help[] =
    "usage: steady-timeit [options] command ... arguments ...\n"
    "Runs a command and reports its times, as the LLVM test-suite's timeit does.\n\n"
    "  -h, --help               show this text\n"
    "  -p, --posix              report on three lines\n"
    "  -t, --timeout SECONDS    kill the command after this real time\n"
    "  -c, --chdir DIR          run the command in DIR\n"
    "  --summary FILE           write the exit status and times to FILE\n"
    "  --report-maxrss          add the peak memory, in bytes\n"
    "  --redirect-input FILE    also --redirect-stdout and --redirect-stderr\n"
    "  --redirect-output FILE   standard output and error both\n"
    "  --append-exitstatus      add 'exit N' to the redirected output, and exit with 0\n"
    "  --limit-cpu SECONDS      set a resource limit; likewise, in bytes, --limit-stack-size,\n"
    "                           --limit-data-size, --limit-rss-size, --limit-file-size and\n"
    "                           --limit-core; and --limit-file-count, --limit-subprocess-count\n\n"
    "STEADY_TIMEIT=task-clock reports all CPU time as user time, which is steadier.\n"
    "STEADY_TIMEIT=exact reports each instruction as one nanosecond of user time.\n";

enum mode {
    MODE_NATIVE,
    MODE_TASK_CLOCK,
    MODE_EXACT,
};

struct timeit_options {
    struct timeit_job job;
    const char *summary;
    bool posix, reports_memory, appends_status;
};

/* Shared with the child that runs the engine. */
static struct exact_times {
    bool finished;
    int wait_status;
    int64_t instructions, virtual_ns;
} * exact_times;

static _Noreturn void refuse(const char *problem, const char *word)
{
    fprintf(stderr, "error: %s%s%s%s\n%s", problem, *word ? " '" : "", word, *word ? "'" : "",
            help);
    exit(EXIT_FAILURE);
}

static bool is_flag(const char *word, const char *brief, const char *full)
{
    return strcmp(word, brief) == 0 || strcmp(word, full) == 0;
}

static bool apply_limit(struct timeit_job *job, const char *flag, const char *value)
{
    static const char *const flags[RLIM_NLIMITS] = {
        [RLIMIT_CPU] = "--limit-cpu",           [RLIMIT_STACK] = "--limit-stack-size",
        [RLIMIT_DATA] = "--limit-data-size",    [RLIMIT_RSS] = "--limit-rss-size",
        [RLIMIT_FSIZE] = "--limit-file-size",   [RLIMIT_CORE] = "--limit-core",
        [RLIMIT_NOFILE] = "--limit-file-count", [RLIMIT_NPROC] = "--limit-subprocess-count",
    };

    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        if (flags[resource] && strcmp(flag, flags[resource]) == 0) {
            job->has_limit[resource] = true;
            job->limits[resource] = (rlim_t)atoll(value);
            return true;
        }
    }
    return false;
}

static bool apply_valued_option(struct timeit_options *options, const char *flag, const char *value)
{
    struct timeit_job *job = &options->job;

    if (is_flag(flag, "-t", "--timeout"))
        job->timeout_s = (unsigned)atoi(value);
    else if (is_flag(flag, "-c", "--chdir"))
        job->directory = value;
    else if (strcmp(flag, "--summary") == 0)
        options->summary = value;
    else if (strcmp(flag, "--redirect-input") == 0)
        job->redirects[STDIN_FILENO] = value;
    else if (strcmp(flag, "--redirect-stdout") == 0)
        job->redirects[STDOUT_FILENO] = value;
    else if (strcmp(flag, "--redirect-stderr") == 0)
        job->redirects[STDERR_FILENO] = value;
    else if (strcmp(flag, "--redirect-output") == 0)
        job->redirects[STDOUT_FILENO] = job->redirects[STDERR_FILENO] = value;
    else
        return apply_limit(job, flag, value);
    return true;
}

static struct timeit_options read_options(char **words)
{
    struct timeit_options options = {0};

    for (; *words && **words == '-'; words++) {
        if (is_flag(*words, "-h", "--help")) {
            fputs(help, stderr);
            exit(EXIT_SUCCESS);
        }
        if (is_flag(*words, "-p", "--posix"))
            options.posix = true;
        else if (strcmp(*words, "--report-maxrss") == 0)
            options.reports_memory = true;
        else if (strcmp(*words, "--append-exitstatus") == 0)
            options.appends_status = true;
        else if (!apply_valued_option(&options, words[0], words[1] ? words[1] : ""))
            refuse("invalid argument", *words);
        else if (!*++words)
            refuse("a value is missing after", words[-1]);
    }
    if (!*words)
        refuse("no command (or arguments) was given", "");
    options.job.argv = words;
    return options;
}

static enum mode read_mode(void)
{
    const char *name = getenv("STEADY_TIMEIT");

    if (!name || is_flag(name, "", "native"))
        return MODE_NATIVE;
    if (strcmp(name, "task-clock") == 0)
        return MODE_TASK_CLOCK;
    if (strcmp(name, "exact") != 0)
        refuse("STEADY_TIMEIT must be native, task-clock or exact, not", name);
    return MODE_EXACT;
}

/* The test-suite compares the command's standard error with a reference, so what steady has to say
 * goes to `message_fd`. */
static int run_exactly(const struct timeit_job *job, int message_fd)
{
    struct command_line command = command_line_from_words(job->argv);
    struct exact_run *run = exact_run_to_end(
        &(struct exact_job){.options = exact_options_default(), .command = &command});
    const struct engine_outcome *outcome = &run->record->outcome;

    if (outcome->end == END_NOT_FOUND)
        return timeit_explain_exec_error(ENOENT);
    dup2(message_fd, STDERR_FILENO);
    for (uint32_t i = 0; i < outcome->caveat_count; i++)
        warn_user("the count may vary: %s", outcome->caveats[i].text);
    *exact_times = (struct exact_times){exact_finished(run), outcome->wait_status,
                                        (int64_t)outcome->instructions, outcome->virtual_ns};

    int status = exact_explain_end(run);

    return status == EXIT_CANNOT_MEASURE ? TIMEIT_MONITOR_FAILED : status;
}

static int fail(const char *call, const char *path)
{
    fprintf(stderr, "%s: %s: %s\n", call, strerror(errno), path);
    return TIMEIT_MONITOR_FAILED;
}

static struct timeit_report measure(struct timeit_options *options, enum mode mode)
{
    struct timeit_usage usage = {0};

    options->job.run_instead = mode == MODE_EXACT ? run_exactly : NULL;

    int status = timeit_run(&options->job, &usage);
    struct timeit_report report = {
        .has_times = true,
        .decimals = mode == MODE_NATIVE ? 4 : 6,
        .real_ns = usage.real_ns,
        .user_ns = usage.user_ns + (mode == MODE_TASK_CLOCK ? usage.system_ns : 0),
        .system_ns = mode == MODE_TASK_CLOCK ? 0 : usage.system_ns,
        .peak_bytes = options->reports_memory ? usage.peak_bytes : -1,
    };

    if (mode == MODE_EXACT) {
        status = exact_times->finished ? exact_times->wait_status : status;
        report = (struct timeit_report){
            .has_times = exact_times->finished,
            .decimals = 9,
            .real_ns = exact_times->virtual_ns,
            .user_ns = exact_times->instructions,
            .peak_bytes = -1,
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

int main(int argc, char **argv)
{
    struct timeit_options options = read_options(argv + (argc > 0));
    enum mode mode = read_mode();

    exact_times =
        mmap(NULL, sizeof *exact_times, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (exact_times == MAP_FAILED)
        return fail("mmap", "one page");

    struct timeit_report report = measure(&options, mode);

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
