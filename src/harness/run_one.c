#include "harness/run_one.h"

#include <stdlib.h>
#include <string.h>

#include "base/capture.h"
#include "exact/drain.h"
#include "harness/script.h"

static bool was_run(const struct harness_script *script, const struct exact_run *run,
                    const struct captured *output, const char *name)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    struct figures figures = {0};
    bool is_found = false;

    if (script->programs->harness->read)
        free(harness_script_read(script, run, output->tail, output->length, &figures));
    for (size_t i = 0; i < figures.list.count; i++)
        is_found |= strcmp(figures.list.items[i].name, name) == 0;
    for (uint32_t i = 0; i < outcome->region_count; i++)
        is_found |= strcmp(outcome->regions[i].name, name) == 0;
    figures_free(&figures);
    return is_found;
}

struct exact_run *harness_run_one(const struct exact_job *job, const struct harness *harness,
                                  const char *name)
{
    struct harness_programs programs = {0};
    char *problem = harness_programs_find(
        &programs, &(struct harness_search){harness, job->command, job->directory, "profile"});

    if (problem)
        die("%s", problem);

    struct harness_script script = harness_script_create(&programs, name, job->command->text);
    struct captured output = {.is_whole = true, .is_shown = !programs.harness->report_files};
    struct exact_job own = *job;
    struct drain drain;

    drain_start(&drain, capture_read, &output);
    own.output_fd = drain.fd;
    harness_script_to_job(&script, &own);

    struct exact_run *run = exact_run_to_end(&own);
    const struct engine_outcome *outcome = &run->record->outcome;

    drain_finish(&drain);
    if ((exact_finished(run) || (outcome->end == END_FAILED && outcome->row_count)) &&
        !was_run(&script, run, &output, name)) {
        exact_explain_end(run);
        die("%s reported no benchmark '%s'; 'steady bench' lists the names", programs.harness->name,
            name);
    }
    run->job.command = job->command;
    command_line_free(&script.command);
    harness_programs_free(&programs);
    free(output.tail);
    return run;
}
