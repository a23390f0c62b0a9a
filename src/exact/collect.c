/* From the engine's record to a result. */
#include "exact/exact.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "exact/coverage.h"
#include "exact/environment.h"
#include "exact/inherited.h"
#include "exact/outputs.h"

/* A field of the record, which need not end in a NUL. */
#define COPY_FIELD(field) xasprintf("%.*s", (int)sizeof(field), field)

static const char *unit_of(enum counter counter)
{
    if (counter_is_peak(counter) || counter == COUNTER_HEAP_BYTES)
        return "bytes";
    return counter_is_time(counter) ? "ns" : "";
}

struct result exact_result_create(const struct exact_job *job)
{
    struct result result = {
        .kind = RESULT_EXACT,
        .command = xstrdup(job->command->text),
        .uses_shell = job->command->uses_shell,
        .model = ENGINE_MODEL,
    };

    for (size_t i = 0; i < job->options.events.count; i++) {
        const struct exact_event *event = &job->options.events.items[i];

        result_add_event(&result, event->name, event->supported ? unit_of(event->counter) : "");
        result.events.items[i].simulated =
            event->simulated || (event->supported && counter_is_time(event->counter) &&
                                 job->options.clock == CLOCK_BY_CYCLES);
    }
    exact_options_describe(&job->options, &result.settings);
    return result;
}

static void describe(struct result *result, const char *name, uint64_t fingerprint)
{
    char text[9];

    /* 32 bits notice a change, and are too few to single out a long secret. */
    snprintf(text, sizeof text, "%08" PRIx32, (uint32_t)fingerprint);
    result_set_fact(&result->inputs, name, text);
}

static void describe_command(struct result *result, const struct exact_job *job)
{
    char *program = path_search(job->command->argv[0]);
    uint64_t fingerprint = 0;

    if (program && *program != '/' && job->directory) {
        char *joined = xasprintf("%s/%s", job->directory, program);

        free(program);
        program = joined;
    }
    if (program && fingerprint_file(program, &fingerprint))
        describe(result, "program", fingerprint);
    free(program);

    fingerprint = 0;
    for (char **argument = job->command->argv; *argument; argument++)
        fingerprint = fingerprint_add_text(fingerprint, *argument);
    describe(result, "arguments", fingerprint);
}

static void describe_environment(struct result *result, const struct exact_job *job)
{
    char **environment = exact_environment(&job->options, job->directory);

    for (char **variable = environment; *variable; variable++) {
        char *name = xasprintf("env:%.*s", (int)strcspn(*variable, "="), *variable);

        describe(result, name, fingerprint_add_text(0, *variable));
        free(name);
    }
    exact_environment_free(environment);
}

static const char *stream_kind(int fd)
{
    struct stat status;

    if (fstat(fd, &status) != 0)
        return "closed";
    if (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode))
        return S_ISDIR(status.st_mode) ? "directory" : outputs_describe_file(fd);
    if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        return "pipe";
    return isatty(fd) ? "terminal" : "device";
}

static void describe_inherited(struct result *result, const struct exact_job *job)
{
    descriptor_list passed = inherited_list(job);

    for (size_t i = 0; i < passed.count; i++) {
        char *name = xasprintf("fd:%d", passed.items[i]);

        result_set_fact(&result->inputs, name, stream_kind(passed.items[i]));
        free(name);
    }
    free(passed.items);
}

void exact_result_describe_inputs(struct result *result, const struct exact_job *job)
{
    const uint32_t user[] = {geteuid(), getegid()};

    describe_command(result, job);
    describe(result, "user", fingerprint_add(0, user, sizeof user));
    result_set_fact(&result->inputs, "stdin",
                    stream_kind(job->input ? exact_input_source(job->input) : STDIN_FILENO));
    if (!job->options.portable) {
        char *directory = realpath(job->directory ? job->directory : ".", NULL);

        describe(result, "directory", fingerprint_add_text(0, directory ? directory : ""));
        free(directory);
        result_set_fact(&result->inputs, "stdout",
                        stream_kind(job->output_fd ? job->output_fd : STDOUT_FILENO));
        result_set_fact(&result->inputs, "stderr",
                        stream_kind(job->error_fd ? job->error_fd : STDERR_FILENO));
    }
    describe_inherited(result, job);
    describe_environment(result, job);
}

/* Time comes in ticks. Rounding the sums so far, and not each part, keeps parts adding up to the
 * whole. */
static uint64_t in_own_unit(enum counter counter, const uint64_t *counters, const uint64_t *earlier)
{
    uint64_t before = earlier ? earlier[counter] : 0;

    return counter_is_time(counter)
               ? (before + counters[counter]) / ENGINE_TICKS_PER_NS - before / ENGINE_TICKS_PER_NS
               : counters[counter];
}

/* `earlier` has the sums of the rows before this one, or is null. */
static void set_values(struct result_value *values, const struct exact_run *run,
                       const uint64_t *counters, const uint64_t *earlier)
{
    for (size_t i = 0; i < run->job.options.events.count; i++) {
        const struct exact_event *event = &run->job.options.events.items[i];

        if (!event->supported)
            values[i] = (struct result_value){.state = VALUE_NOT_SUPPORTED};
        else if (counter_is_heap(event->counter) &&
                 coverage_hides_heap(run, counters[event->counter]))
            values[i] = (struct result_value){.state = VALUE_NOT_COUNTED};
        else
            values[i] = result_counted(in_own_unit(event->counter, counters, earlier));
    }
}

static void set_times(int64_t times_ns[ACTIVITY_COUNT], const uint64_t *counters,
                      const uint64_t *earlier)
{
    for (enum activity activity = ACTIVITY_SPINNING; activity < ACTIVITY_COUNT; activity++)
        times_ns[activity] = (int64_t)in_own_unit(counter_of_activity(activity), counters, earlier);
    times_ns[ACTIVITY_RUNNING] =
        (int64_t)in_own_unit(COUNTER_TASK_TIME, counters, earlier) - times_ns[ACTIVITY_SPINNING];
}

static void add_counters(uint64_t *sums, const uint64_t *counters)
{
    for (size_t counter = 0; counter < COUNTER_COUNT; counter++)
        sums[counter] += counters[counter];
}

/* Rows have each thread's own time. That is the measure inside a function or a window, and in a
 * profile. */
static void set_duration(uint64_t *totals, const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    const struct probe_settings *probes = &run->record->settings.probes;

    if (probes->by_function || probes->window.skip || probes->window.count || probes->profile)
        return;
    totals[COUNTER_DURATION] = *probes->region ? 0 : outcome->virtual_ns * ENGINE_TICKS_PER_NS;
    for (uint32_t i = 0; *probes->region && i < outcome->region_count; i++)
        if (strcmp(outcome->regions[i].name, probes->region) == 0)
            totals[COUNTER_DURATION] = outcome->regions[i].counters[COUNTER_DURATION];
}

/* A process's rows add up to its peak. A profile has those of all processes together. */
static void set_peak(uint64_t *totals, const struct exact_run *run, enum counter peak)
{
    const struct engine_outcome *outcome = &run->record->outcome;

    if (!totals[peak] || run->job.profile)
        return;

    uint64_t *by_image = xcalloc(outcome->row_count + 1, sizeof *by_image);

    totals[peak] = 0;
    for (const struct engine_row *row = outcome->rows; row < outcome->rows + outcome->row_count;
         row++) {
        by_image[row->image] += row->selected ? row->counters[peak] : 0;
        totals[peak] = MAX(totals[peak], by_image[row->image]);
    }
    free(by_image);
}

static void add_caveats(struct result *result, const struct engine_outcome *outcome)
{
    if (outcome->end == END_TIMED_OUT)
        result_add_caveat(result, CAVEAT_UNFINISHED,
                          "the run timed out, so the counts are partial; raise --timeout");
    else if (outcome->end != END_EXITED)
        result_add_caveat(result, CAVEAT_UNFINISHED,
                          "the run was cut short, so the counts are partial");
    for (uint32_t i = 0; i < MIN(outcome->caveat_count, ENGINE_MAX_CAVEATS); i++) {
        const struct engine_caveat *caveat = &outcome->caveats[i];

        if ((unsigned)caveat->kind < CAVEAT_KIND_COUNT)
            result_add_caveat(result, caveat->kind, "%.*s", (int)sizeof caveat->text, caveat->text);
    }
}

static void add_region(struct result *result, const struct exact_run *run,
                       const struct engine_region *region)
{
    const exact_events *events = &run->job.options.events;
    struct result_value *values =
        result_add_region(result, &result->runs.items[result->runs.count - 1], region->name,
                          region->entries)
            ->values;

    set_values(values, run, region->counters, NULL);
    for (size_t i = 0; region->is_dump && i < events->count; i++)
        if (events->items[i].supported && counter_is_peak(events->items[i].counter))
            values[i] = (struct result_value){.state = VALUE_NOT_COUNTED};
}

struct result_run *exact_result_add(struct result *result, const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    struct result_run *added = result_add_run(result);
    uint64_t totals[COUNTER_COUNT] = {0};

    for (const struct engine_row *row = outcome->rows; row < outcome->rows + outcome->row_count;
         row++)
        if (row->selected)
            add_counters(totals, row->counters);
    set_duration(totals, run);
    set_peak(totals, run, COUNTER_PEAK_GROWTH);
    set_peak(totals, run, COUNTER_HEAP_GROWTH);
    memcpy(added->cycle_parts, &totals[COUNTER_FIRST_PART], sizeof added->cycle_parts);
    set_times(added->times_ns, totals, NULL);
    added->seed = run->job.options.seed;
    added->exit_status = exact_exit_status(run);
    added->elapsed_ns = run->elapsed_ns;
    added->virtual_ns = outcome->virtual_ns;
    set_values(added->values, run, totals, NULL);
    for (const struct engine_region *region = outcome->regions;
         region < outcome->regions + outcome->region_count; region++)
        if (region->entries)
            add_region(result, run, region);
    add_caveats(result, outcome);
    coverage_add_caveats(result, run);
    inherited_add_caveats(&run->job, result);
    return added;
}

void exact_result_add_rows(struct result *result, const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    uint64_t earlier[COUNTER_COUNT] = {0};

    for (const struct engine_row *row = outcome->rows; row < outcome->rows + outcome->row_count;
         row++) {
        if (!row->selected)
            continue;

        struct result_row *added =
            result_add_row(result, &result->runs.items[result->runs.count - 1]);

        added->pid = row->pid;
        added->tid = row->tid;
        added->image = row->image;
        added->program = COPY_FIELD(row->program);
        added->thread_name = COPY_FIELD(row->thread_name);
        set_values(added->values, run, row->counters, earlier);
        set_times(added->times_ns, row->counters, earlier);
        add_counters(earlier, row->counters);
    }
}
