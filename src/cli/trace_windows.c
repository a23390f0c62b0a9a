/* `steady trace --windows`. The program runs twice, alike: to pick the windows, and to write them.
 */
#include <stdlib.h>
#include <time.h>

#include "base/interrupt.h"
#include "base/macros.h"
#include "base/terminal.h"
#include "cli/cli.h"
#include "cli/trace_options.h"
#include "report/trace/index.h"

enum {
    /* Doubled as the run goes on, this comes to round numbers. */
    FIRST_INTERVAL = 12500,
    /* So the windows are one or two hundredths of the run. */
    MOST_INTERVALS_PER_WINDOW = 100,
};

struct picking {
    struct phases phases;
    phase_list picked;
    uint64_t run_instructions;
};

static int pick(const struct trace_options *options, struct exact_job job, struct picking *picking)
{
    struct trace_writer writer = {.phases = &picking->phases};

    job.options.events = (exact_events){0};
    exact_events_add(&job.options.events,
                     "instructions,L1-dcache-load-misses,L1-dcache-store-misses");
    job.progress = job.progress ? "picking windows: " : NULL;
    job.trace_writer = &writer;
    job.trace = trace_window_settings(options);
    job.trace.mode = TRACE_BLOCK_VECTORS;
    if (!options->interval) {
        job.trace.interval = FIRST_INTERVAL;
        job.trace.most_intervals = options->windows * MOST_INTERVALS_PER_WINDOW;
        job.trace.longest_interval = TRACE_LONGEST_INTERVAL;
    }

    struct exact_run *run = exact_run_to_end(&job);
    int status = exact_explain_end(run);

    if (exact_finished(run)) {
        trace_refuse_empty(options, run, picking->phases.instructions);
        picking->picked = phases_pick(&picking->phases, options->windows);
        picking->run_instructions = exact_instructions(run);
    }
    exact_run_free(run);
    return status;
}

/* The engine takes windows that lie apart. */
static void add_windows(const struct trace_options *options, const struct picking *picking,
                        struct exact_job *job)
{
    struct trace_settings *trace = &job->trace;
    uint64_t wanted =
        options->warmup == TRACE_WARMUP_UNCHOSEN ? picking->phases.length : options->warmup;

    *trace = (struct trace_settings){.mode = options->mode, .ends_run = options->stops};
    for (size_t i = 0; i < picking->picked.count; i++) {
        const struct phase *phase = &picking->picked.items[i];
        struct window window = {options->window.skip + phase->start, phase->instructions};
        uint64_t warmup = MIN(wanted, window.skip);
        struct window *last = i ? &trace->windows[trace->window_count - 1] : NULL;

        trace_add_window(
            job->trace_writer,
            xasprintf("%s/window-%02zu%s", options->run.output, i + 1, options->suffix), window,
            warmup);
        if (last && window.skip - warmup <= last->skip + last->count)
            last->count = window.skip + window.count - last->skip;
        else
            trace->windows[trace->window_count++] =
                (struct window){window.skip - warmup, warmup + window.count};
    }
}

static void check_repeat(const struct exact_run *run, const struct picking *picking)
{
    const struct trace_writer *writer = run->job.trace_writer;
    const struct trace_piece *last = &writer->pieces.items[writer->pieces.count - 1];

    if (last->instructions != last->end - last->first ||
        (!run->job.trace.ends_run && exact_instructions(run) != picking->run_instructions))
        die("the program did other work in its second run, so the windows would not stand for it; "
            "'steady verify' finds the cause");
}

static void summarise(const struct trace_options *options, const struct picking *picking)
{
    const struct phases *phases = &picking->phases;
    double miss_rate = 0;

    for (size_t i = 0; i < picking->picked.count; i++) {
        const struct phase *phase = &picking->picked.items[i];

        miss_rate += phase->weight * (double)phase->misses / (double)phase->instructions;
    }
    warn_user("wrote %zu window%s of %s instructions, for the run's %s, to '%s'",
              picking->picked.count, picking->picked.count == 1 ? "" : "s",
              group_digits(MIN(phases->length, phases->instructions)).text,
              group_digits(phases->instructions).text, options->run.output);
    warn_user(
        "by their weights they have %.3f data-cache misses in 1,000 instructions; the run has %.3f",
        1000 * miss_rate, 1000 * (double)phases->misses / (double)phases->instructions);
}

static int write_windows(const struct trace_options *options, struct exact_job job,
                         const struct picking *picking, struct output_file *index)
{
    struct trace_writer writer = {.format = options->format};

    job.progress = job.progress ? "writing windows: " : NULL;
    job.trace_writer = &writer;
    add_windows(options, picking, &job);

    struct exact_run *run = exact_run_to_end(&job);
    int status = exact_explain_end(run);

    if (exact_finished(run)) {
        check_repeat(run, picking);

        struct result result = trace_finish(run);

        index_write_windows(index->stream, &result, &writer, &picking->phases, &picking->picked);
        output_file_commit(index);
        result_free(&result);
    }
    if (exact_finished(run) && !options->run.quiet) {
        summarise(options, picking);
        exact_print_notes(run);
    }
    exact_run_free(run);
    trace_free(&writer);
    return status;
}

/* An index that is not committed goes as the process ends. */
int trace_windows(const struct trace_options *options, struct exact_job job)
{
    struct output_file *index = trace_open_index(options, "windows.json");
    struct picking picking = {0};

    job.input = cli_repeatable_input();
    /* Both runs must read one date. */
    if (exact_options_have_real_date(&job.options))
        job.options.epoch_s = time(NULL);

    int status = pick(options, job, &picking);

    if (picking.picked.count && !interrupt_signal())
        status = write_windows(options, job, &picking, index);
    exact_input_free(job.input);
    free(picking.phases.intervals.items);
    free(picking.picked.items);
    return status;
}
