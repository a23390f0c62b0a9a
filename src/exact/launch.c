#include "exact/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/installation.h"
#include "exact/environment.h"
#include "exact/inherited.h"
#include "exact/outputs.h"
#include "exact/paths.h"
#include "exact/probe_link.h"

const struct probe_link_service *exact_links;

/* With a larger limit, Linux would put the engine's libraries where the guest's memory goes. */
#define ENGINE_STACK_BYTES (8 * MIB)

void launch_set_end(struct exact_run *run, enum engine_end end, const char *format, ...)
{
    struct engine_outcome *outcome = &run->record->outcome;
    va_list arguments;

    outcome->end = end;
    va_start(arguments, format);
    vsnprintf(outcome->message, sizeof outcome->message, format, arguments);
    va_end(arguments);
}

/* The kernel holds a file in memory to `ulimit -f` too, so under a low one the rows are fewer. */
static int create_record(struct exact_run *run)
{
    const size_t rows_offset = offsetof(struct engine_record, outcome.rows);
    const size_t least = rows_offset + ENGINE_MIN_ROWS * sizeof(struct engine_row);
    struct rlimit file_size;

    getrlimit(RLIMIT_FSIZE, &file_size);
    if (file_size.rlim_cur < least)
        die("the limit on file sizes (ulimit -f) must be at least %llu MiB", least / MIB + 1);

    size_t size = MIN(file_size.rlim_cur, sizeof *run->record);
    int fd = memfd_create("steady-record", MFD_CLOEXEC);

    if (fd < 0 || ftruncate(fd, (off_t)size) != 0)
        die_errno("cannot make room for the counts");
    run->record = mmap(NULL, sizeof *run->record, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (run->record == MAP_FAILED)
        die_errno("cannot make room for the counts (steady needs `ulimit -v unlimited`)");
    run->record->size = sizeof *run->record;
    run->record->outcome.row_limit = (size - rows_offset) / sizeof(struct engine_row);
    return fd;
}

/* Gives false if they do not fit. */
static bool pack_strings(struct engine_settings *settings, size_t *used, char *const *strings,
                         uint32_t *count)
{
    for (*count = 0; strings[*count]; ++*count) {
        size_t size = strlen(strings[*count]) + 1;

        if (size > sizeof settings->strings - *used)
            return false;
        memcpy(settings->strings + *used, strings[*count], size);
        *used += size;
    }
    return true;
}

/* It takes a call stack to tell who asked for an allocation, and a count of instructions to tell
 * which ran. */
static void choose_probes(const struct exact_job *job, struct probe_settings *probes)
{
    probes->profile =
        job->profile && probes->counters & HEAP_COUNTERS ? PROFILE_CALLS : job->profile;
    probes->counters |= (uint64_t)job->lists_instructions << COUNTER_INSTRUCTIONS;
    probes->follows_inlining =
        probes->by_function || (job->profile == PROFILE_CALLS && !job->hides_inlined);
    probes->times_short_loops = job->times_short_loops;
    probes->has_mark_file = job->has_mark_file;
    probes->forecasts_marks = job->forecasts_marks;
    probes->counters |= (uint64_t)job->forecasts_marks << COUNTER_USER_CYCLES;
    probes->trace = job->trace;
}

/* Gives 0 or an errno. */
static int fill_settings(const struct exact_job *job, struct engine_settings *settings)
{
    char *program = path_search(job->command->argv[0]);

    if (!program)
        return errno;

    char **environment = exact_environment(&job->options, job->directory);
    size_t used = 0;
    int error = strlen(program) < sizeof settings->program ? 0 : ENAMETOOLONG;

    snprintf(settings->program, sizeof settings->program, "%s", program);
    if (!pack_strings(settings, &used, job->command->argv, &settings->argument_count) ||
        !pack_strings(settings, &used, environment, &settings->environment_count))
        error = E2BIG;
    exact_environment_free(environment);
    free(program);
    exact_options_to_settings(&job->options, settings);
    outputs_to_settings(job, settings);
    settings->clock_gain = job->clock_gain;
    choose_probes(job, &settings->probes);
    if (job->adjust)
        job->adjust(settings, job->context);
    return error;
}

/* posix_spawn cannot set a limit, so the child inherits ours. Gives 0 or an errno. */
static int spawn_with_stack_limit(pid_t *pid, const posix_spawn_file_actions_t *actions,
                                  char *const *argv)
{
    struct rlimit own;

    getrlimit(RLIMIT_STACK, &own);
    setrlimit(RLIMIT_STACK, &(struct rlimit){MIN(ENGINE_STACK_BYTES, own.rlim_max), own.rlim_max});

    int error = posix_spawn(pid, argv[0], actions, NULL, argv, (char *[]){NULL});

    setrlimit(RLIMIT_STACK, &own);
    return error;
}

/* The engine's own descriptors. */
static descriptor_list open_channels(struct exact_run *run, int record_fd)
{
    const struct exact_job *job = &run->job;
    struct engine_settings *settings = &run->record->settings;
    descriptor_list channels = {0};

    VECTOR_PUSH(&channels, record_fd);
    if (job->options.probes.function || job->profile || job->trace_writer ||
        settings->probes.counters & HEAP_COUNTERS) {
        CHECK(exact_links, "this executable cannot read symbols");
        run->link =
            exact_links->open(&settings->probes, job->options.probes.function, job->trace_writer);
        settings->probes.has_timeline = job->trace_writer && !job->trace.mode;
        settings->probes.link_fd = run->link->engine_fd;
        VECTOR_PUSH(&channels, run->link->engine_fd);
    }
    if (job->input && (settings->recording_fd = exact_input_recording(job->input)))
        VECTOR_PUSH(&channels, settings->recording_fd);
    settings->digest_fd = job->digest_fd;
    settings->digest_only_names_maps = job->digest_only_names_maps;
    if (job->digest_fd)
        VECTOR_PUSH(&channels, job->digest_fd);
    return channels;
}

static void spawn(struct exact_run *run, int record_fd)
{
    const struct exact_job *job = &run->job;
    char *argv[] = {installation_helper_path(ENGINE_NAME), xasprintf("%d", record_fd), NULL};
    int input_fd = job->input ? exact_input_open(job->input) : -1;
    descriptor_list channels = open_channels(run, record_fd);
    posix_spawn_file_actions_t actions;

    posix_spawn_file_actions_init(&actions);
    for (size_t i = 0; i < channels.count; i++) /* this clears close-on-exec */
        posix_spawn_file_actions_adddup2(&actions, channels.items[i], channels.items[i]);
    if (input_fd >= 0)
        posix_spawn_file_actions_adddup2(&actions, input_fd, STDIN_FILENO);
    if (job->output_fd)
        posix_spawn_file_actions_adddup2(&actions, job->output_fd, STDOUT_FILENO);
    if (job->error_fd)
        posix_spawn_file_actions_adddup2(&actions, job->error_fd, STDERR_FILENO);
    if (job->directory)
        posix_spawn_file_actions_addchdir_np(&actions, job->directory);

    descriptor_list reopened = inherited_pass_on(job, &channels, &actions);
    int error = spawn_with_stack_limit(&run->engine_pid, &actions, argv);

    if (error) {
        run->engine_pid = 0;
        launch_set_end(run, END_FAILED, "cannot start the engine '%s': %s", argv[0],
                       strerror(error));
    }
    posix_spawn_file_actions_destroy(&actions);
    if (input_fd >= 0)
        close(input_fd);
    for (size_t i = 0; i < reopened.count; i++)
        close(reopened.items[i]);
    free(reopened.items);
    free(channels.items);
    free(argv[0]);
    free(argv[1]);
}

void launch_engine(struct exact_run *run)
{
#ifndef __x86_64__
    die("exact counts need an x86-64 machine; 'steady time' measures on this one");
#endif
    const char *name = run->job.command->argv[0], *directory = run->job.directory;
    int record_fd = create_record(run);
    int error = fill_settings(&run->job, &run->record->settings);

    char *problem = exact_paths_to_settings(&run->job, &run->record->settings);

    if (problem)
        launch_set_end(run, END_FAILED, "%s", problem);
    else if (error == ENOENT)
        launch_set_end(run, END_NOT_FOUND, "cannot run '%s': not found in PATH%s", name,
                       strchr(name, ' ') ? "; a command in quotes goes without the --" : "");
    else if (error)
        launch_set_end(run, END_CANNOT_RUN, "cannot run '%s': %s", name, strerror(error));
    else if (directory && eaccess(directory, X_OK) != 0)
        launch_set_end(run, END_FAILED, "cannot enter '%s': %s", directory, strerror(errno));
    else
        spawn(run, record_fd);
    close(record_fd);
    free(problem);
}
