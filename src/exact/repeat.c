#include "exact/repeat.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/interrupt.h"

void exact_run_hook(const char *option, const char *text)
{
    int status = text ? command_line_run_hook(text, NULL, 0) : 0;

    if (status && !interrupt_signal())
        die("the %s command failed with status %d: %s", option, status, text);
}

/* A run that was cut short is reported only if no other finished. */
static void keep_run(const struct repetition *repetition, struct result *result,
                     const struct exact_run *run)
{
    const struct engine_outcome *outcome = &run->record->outcome;
    bool was_stopped = outcome->end == END_TIMED_OUT || outcome->end == END_INTERRUPTED;

    if (!exact_finished(run) && !(was_stopped && outcome->row_count && result->runs.count == 0))
        return;
    exact_result_add(result, run);
    if (repetition->keeps_rows && result->runs.count == 1)
        exact_result_add_rows(result, run);
}

struct repeated exact_repeat(const struct repetition *repetition, struct exact_job job,
                             struct result *result)
{
    char label[32] = "";
    struct repeated repeated = {0};
    bool finished = true;

    job.progress = repetition->is_quiet ? NULL : label;
    for (uint64_t done = 0; finished && (!repetition->runs || done < repetition->runs); done++) {
        if (repetition->runs != 1)
            snprintf(label, sizeof label, "run %zu: ", result->runs.count + 1);
        exact_run_hook("--pre", repetition->pre);
        if (interrupt_signal())
            break;
        if (repetition->syncs)
            sync();

        struct exact_run *run = exact_run_to_end(&job);

        finished = exact_finished(run);
        repeated.any_finished |= finished;
        repeated.exit_status = exact_explain_end(run);
        free(repeated.notes);
        repeated.notes = exact_notes(run, repetition->notes_prefix);
        keep_run(repetition, result, run);
        exact_run_free(run);
        exact_run_hook("--post", repetition->post);
    }
    return repeated;
}
