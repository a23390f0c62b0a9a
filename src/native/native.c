#include "native/native.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/output_file.h"
#include "host/cpus.h"
#include "native/error_log.h"
#include "native/launch.h"
#include "native/layout.h"

struct native_subject {
    const struct native_settings *settings;
    const struct command_line *command;
    struct result *result;
    struct launch_request request;
    struct counters *counters; /* or null */
    bool is_verbose;           /* on standard error, which is then not kept */
};

static const struct {
    const char *name, *unit;
} standard_events[NATIVE_EVENT_COUNT] = {
    [NATIVE_WALL_TIME] = {"duration_time", "ns"},
    [NATIVE_TASK_CLOCK] = {"task-clock", "ns"},
    [NATIVE_USER_TIME] = {"user_time", "ns"},
    [NATIVE_SYSTEM_TIME] = {"system_time", "ns"},
    [NATIVE_PEAK_MEMORY] = {"peak-memory", "bytes"},
    [NATIVE_PAGE_FAULTS] = {"page-faults", ""},
    [NATIVE_MAJOR_FAULTS] = {"major-faults", ""},
    [NATIVE_CONTEXT_SWITCHES] = {"context-switches", ""},
};

static void describe_settings(const struct native_settings *settings, result_facts *facts)
{
    struct cpu_identity cpu = cpus_identify();
    struct utsname system;

    result_set_fact(facts, "cpu", cpu.name);
    if (uname(&system) == 0)
        result_set_fact(facts, "kernel", system.release);
    result_set_fact(facts, "layout", settings->seeded_layout ? "seeded" : "host");
    if (settings->pin)
        result_set_fact(facts, "pin", settings->pin);
}

/* A hook may have yet to make the file. */
static void check_input(const char *path)
{
    struct stat status;

    if (!path || stat(path, &status) != 0)
        return;
    if (S_ISDIR(status.st_mode))
        die("--input needs a file, and '%s' is a directory", path);
    if (S_ISFIFO(status.st_mode) && named_descriptor(path) >= 0)
        die("--input needs a file: '%s' is a pipe, which only the first run could read", path);
}

struct native_subject *native_subject_create(const struct native_settings *settings,
                                             const struct command_line *command,
                                             struct result *result)
{
    struct native_subject *subject = xcalloc(1, sizeof *subject);

    *subject = (struct native_subject){
        .settings = settings,
        .command = command,
        .result = result,
        .request = {.timeout_ns = settings->timeout_ns, .fixed_addresses = settings->seeded_layout},
    };
    if (settings->pin &&
        (!*settings->pin || !cpus_parse_list(settings->pin, &subject->request.cpus)))
        die("--pin needs a CPU or a list of them, such as 3 or 2,4-5, not '%s'", settings->pin);
    check_input(settings->input_path);
    *result = (struct result){
        .kind = RESULT_NATIVE,
        .command = xstrdup(command->text),
        .uses_shell = command->uses_shell,
    };
    describe_settings(settings, &result->settings);
    for (size_t i = 0; i < COUNT_OF(standard_events); i++)
        result_add_event(result, standard_events[i].name, standard_events[i].unit);
    if (settings->events)
        subject->counters = counters_create(settings->events, result);
    return subject;
}

void native_subject_free(struct native_subject *subject)
{
    if (subject)
        counters_free(subject->counters);
    free(subject);
}

static struct native_outcome outcome_of(const struct launch_report *report)
{
    if (report->end == LAUNCH_EXITED)
        return (struct native_outcome){NATIVE_EXITED, shell_status_from_wait(report->wait_status)};
    return (struct native_outcome){.end = report->end == LAUNCH_TIMED_OUT ? NATIVE_TIMED_OUT
                                                                          : NATIVE_INTERRUPTED};
}

/* Our environment with those; the list is allocated. */
static char **with_variables(const text_list *variables)
{
    VECTOR(char *) all = {0};

    for (char **own = environ; *own; own++)
        VECTOR_PUSH(&all, *own);
    for (size_t i = 0; i < variables->count; i++) {
        const char *variable = variables->items[i];
        size_t place = 0, length = strcspn(variable, "=") + 1;

        while (place < all.count && strncmp(all.items[place], variable, length) != 0)
            place++;
        if (place == all.count)
            VECTOR_PUSH(&all, NULL);
        all.items[place] = (char *)variable;
    }
    VECTOR_PUSH(&all, NULL);
    return all.items;
}

/* The program is looked up each time, since a hook may be what builds it. */
static struct launch_report run_once(struct native_subject *subject, uint64_t seed)
{
    char *const *argv = subject->command->argv;
    char *program = path_search_or_die(argv[0]);
    char **own_environment = environ;

    environ = with_variables(&subject->settings->variables);

    bool seeded = subject->settings->seeded_layout;
    struct layout layout = seeded ? layout_create(seed, program, argv) : (struct layout){0};
    struct launch_report report = launch_and_wait(&(struct launch){
        .settings = subject->settings,
        .request = subject->request,
        .program = program,
        .argv = argv,
        .environment = seeded ? layout.environment.items : environ,
        .keeps_errors = !subject->is_verbose,
        .counters = subject->counters,
    });

    free(environ);
    environ = own_environment;
    subject->is_verbose |= error_log_is_long();
    if (report.personality_error)
        result_add_caveat(
            subject->result, CAVEAT_ASLR,
            "ASLR stays on, so layouts are random rather than seeded (personality: %s); "
            "in Docker, use --security-opt seccomp=unconfined",
            strerror(report.personality_error));
    if (layout.heap_obstacle)
        result_add_caveat(subject->result, CAVEAT_FIXED_HEAP,
                          "layouts move the stack but not the heap, because %s",
                          layout.heap_obstacle);
    if (report.end == LAUNCH_EXITED && report.left_running)
        result_add_caveat(
            subject->result, CAVEAT_LEFT_RUNNING,
            "the command left processes running, which are not measured and may disturb "
            "later runs; end it with 'wait'");
    layout_free(&layout);
    free(program);
    return report;
}

static struct result_run *add_run(struct result *result, const struct launch_report *report)
{
    const struct launch_usage *usage = &report->usage;
    struct result_run *run = result_add_run(result);
    const int64_t counts[NATIVE_EVENT_COUNT] = {
        [NATIVE_WALL_TIME] = usage->wall_ns,
        [NATIVE_TASK_CLOCK] = usage->user_ns + usage->system_ns,
        [NATIVE_USER_TIME] = usage->user_ns,
        [NATIVE_SYSTEM_TIME] = usage->system_ns,
        [NATIVE_PEAK_MEMORY] = usage->peak_bytes,
        [NATIVE_PAGE_FAULTS] = usage->faults,
        [NATIVE_MAJOR_FAULTS] = usage->major_faults,
        [NATIVE_CONTEXT_SWITCHES] = usage->switches,
    };

    run->exit_status = shell_status_from_wait(report->wait_status);
    run->elapsed_ns = usage->wall_ns;
    for (size_t i = 0; i < NATIVE_EVENT_COUNT; i++)
        run->values[i] = result_counted((uint64_t)counts[i]);
    return run;
}

static struct native_outcome run_and_collect(struct native_subject *subject, uint64_t seed,
                                             bool keep)
{
    struct launch_report report = run_once(subject, seed);
    struct result_run *run = NULL;

    if (keep && report.end == LAUNCH_EXITED) {
        run = add_run(subject->result, &report);
        run->seed = seed;
    }
    if (subject->counters)
        counters_collect(subject->counters, run);
    return outcome_of(&report);
}

struct native_outcome native_take_sample(struct native_subject *subject, uint64_t seed)
{
    return run_and_collect(subject, seed, true);
}

struct native_outcome native_warm_up(struct native_subject *subject, uint64_t seed)
{
    return run_and_collect(subject, seed, false);
}

struct native_outcome native_run_hook(const struct native_settings *settings,
                                      const struct command_line *hook)
{
    const struct native_settings hook_settings = {
        .output = settings->output == NATIVE_OUTPUT_INHERIT ? settings->output : NATIVE_OUTPUT_NULL,
    };
    char *program = path_search_or_die(hook->argv[0]);
    struct launch_report report = launch_and_wait(&(struct launch){.settings = &hook_settings,
                                                                   .program = program,
                                                                   .argv = hook->argv,
                                                                   .environment = environ,
                                                                   .keeps_errors = true});

    free(program);
    return outcome_of(&report);
}
