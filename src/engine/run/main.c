/* steady-engine: see protocol/engine.h. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/descriptor_limit.h"
#include "engine/code/store.h"
#include "engine/fs/fs.h"
#include "engine/io/control.h"
#include "engine/io/digest.h"
#include "engine/io/perf_event.h"
#include "engine/lifecycle/background.h"
#include "engine/loader/program.h"
#include "engine/machine/entropy.h"
#include "engine/machine/identity.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/guard.h"
#include "engine/memory/shared.h"
#include "engine/probes/probes.h"
#include "engine/run/interrupt.h"
#include "engine/run/run.h"
#include "engine/run/supervisor.h"
#include "engine/task/process_timers.h"

static void map_record(int fd)
{
    struct stat status;
    struct engine_record *record = MAP_FAILED;

    if (fstat(fd, &status) == 0 && status.st_size >= (off_t)sizeof record->size)
        record = mmap(NULL, sizeof *record, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (record == MAP_FAILED || record->size != sizeof *record)
        die("the engine is started by `steady`, and both must come from the same build");
    guard_memory(record, sizeof *record, PROT_READ | PROT_WRITE, GUARD_HIDDEN);
    close(fd);
    settings = &record->settings;
    outcome = &record->outcome;
}

static uint64_t draw_random_word(void)
{
    if (!running_thread->has_hardware_random)
        running_thread->hardware_random = entropy_of_thread(running_thread->tid);
    running_thread->has_hardware_random = true;
    return random_next(&running_thread->hardware_random);
}

static bool read_counter(uint32_t number, uint64_t *value)
{
    return perf_events_read_counter(running_thread, number, value);
}

static void note_beyond_model(const char *instruction)
{
    instruction_beyond_model = instruction_beyond_model ?: instruction;
}

static void end_run_early(void)
{
    outcome_end(END_EXITED, 0);
}

static void start_cpu(void)
{
    const char *missing = cpu_init(&(struct cpu_machine){
        .model = settings->cpu,
        .cores = settings->cores,
        .random_word = draw_random_word,
        .read_counter = read_counter,
        .beyond_model = note_beyond_model,
    });

    if (missing)
        outcome_refuse(
            "this machine lacks %s, which the virtual CPU needs; try an older --cpu, such as "
            "x86-64-v2, or use `steady time`",
            missing);
}

static const char *take_strings(struct strings *strings, const char *next, uint32_t count)
{
    for (; count > 0; count--, next += strlen(next) + 1)
        strings_add(strings, next);
    return next;
}

static void load_first_program(void *unused)
{
    char *path = fs_guest_path(settings->program);
    struct program *program = program_create(path);
    const char *environment =
        take_strings(&program->arguments, settings->strings, settings->argument_count);

    (void)unused;
    take_strings(&program->environment, environment, settings->environment_count);

    long error = program_open(program, AT_FDCWD, path, 0);
    if (error == -ENOEXEC && program->is_plain_text)
        error = program_open_in_shell(program);
    if (error) {
        outcome_explain("cannot run '%s': %s", settings->program, program->problem);
        outcome_end(
            error == -ENOENT && !program->lacks_interpreter ? END_NOT_FOUND : END_CANNOT_RUN, 0);
    }
    free(path);
    program_load(program);
    process_timers_follow_limit(current->process);
}

int main(int argc, char **argv)
{
    supervisor_init();
    guard_init();
    map_record(argc == 2 ? (int)strtol(argv[1], NULL, 10) : -1);
    descriptor_limit_raise(); /* one table of descriptors serves all processes of the run */
    shared_init();
    digest_init(settings->digest_fd);
    clock_init();
    identity_init();
    entropy_init(settings->seed);
    space_init(settings->seed);
    probes_init(settings, outcome, end_run_early, clock_ticks);
    control_init();
    start_cpu();
    store_init();

    interrupt_init();

    struct thread *first = current = process_create_first();
    fs_init(first);
    digest_name_streams();
    scheduler_start(first, first->policy.affinity, load_first_program,
                    &(struct scheduler_hooks){credentials_apply, run_thread, interrupt_deliver,
                                              background_cut_off});
    return supervisor_run();
}
