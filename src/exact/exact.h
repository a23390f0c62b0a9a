/* Runs commands on the engine, one or many at a time, and turns what it counted into a result.
 *
 *     struct exact_job job = {.options = options, .command = &command};
 *     struct result result = exact_result_create(&job);
 *     struct exact_run *run = exact_run_to_end(&job);
 *
 *     if (exact_finished(run))
 *         exact_result_add(&result, run);
 *     status = exact_explain_end(run);
 *     exact_run_free(run);
 *
 * For parallel runs, call `exact_start` several times, then `exact_wait` for each. All of it
 * belongs to one thread. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/command_line.h"
#include "base/list.h"
#include "exact/input.h"
#include "exact/options.h"
#include "protocol/engine.h"
#include "result/result.h"

struct exact_job {
    struct exact_options options;
    const struct command_line *command;
    const char *directory;     /* where the program starts; null for here */
    struct exact_input *input; /* null leaves standard input as it is, which serves one run */
    int output_fd, error_fd;   /* 0 leaves the stream as it is */
    int digest_fd;             /* takes the records for `steady verify`; 0 for none */
    bool digest_only_names_maps;
    unsigned clock_gain;  /* as in the engine's settings */
    const char *progress; /* shown before the running count on a terminal; null for none */

    enum profile_mode profile; /* see profile.h */
    bool hides_inlined;        /* so that its cost is the compiled function's */
    bool lists_instructions;
    bool times_short_loops; /* as a harness does; sampling then takes up to twice as long */
    bool has_mark_file, forecasts_marks; /* as in the probes' settings */
    struct trace_settings trace;
    struct trace_writer *trace_writer; /* takes the windows' records, or with none the timeline */

    /* Optional: changes the settings just before the engine starts. */
    void (*adjust)(struct engine_settings *settings, void *context);
    void *context; /* the caller's own */
};

struct exact_run {
    struct exact_job job;
    struct engine_record *record; /* its outcome is final once `exact_wait` has given the run */
    int64_t elapsed_ns;
    uint64_t host_peak_bytes; /* the real memory of its largest process */

    /* The rest is private. */
    struct list_node node;
    pid_t engine_pid;        /* 0 once it has ended */
    struct probe_link *link; /* or null */
    int64_t start_ns, deadline_ns;
    int stop_signal; /* what we sent to end it early */
};

/* Trouble with one command, such as a missing program, shows in the run's outcome. */
struct exact_run *exact_start(const struct exact_job *job);

/* The next of the started runs to end, or null if none is left. */
struct exact_run *exact_wait(void);

/* Starts a run and waits for it. No other run may be going. */
struct exact_run *exact_run_to_end(const struct exact_job *job);

/* Stops the run if it is still going. */
void exact_run_free(struct exact_run *run);

/* Whether the program ran to its own end, with whatever status. */
static inline bool exact_finished(const struct exact_run *run)
{
    return run->record->outcome.end == END_EXITED;
}

/* How many were counted. */
uint64_t exact_instructions(const struct exact_run *run);

/* The status that `steady` should exit with. */
int exact_exit_status(const struct exact_run *run);

/* Says on stderr why the run did not finish, if so. Gives `exact_exit_status`. */
int exact_explain_end(const struct exact_run *run);

/* Sentences on what the run left out or may have suffered from, a line each; allocated, or null if
 * there are none. `prefix` starts each line. */
char *exact_notes(const struct exact_run *run, const char *prefix);
void exact_print_notes(const struct exact_run *run);

/* A result with the job's command, events and settings, and no runs. */
struct result exact_result_create(const struct exact_job *job);

/* Adds fingerprints of the job's inputs. It reads the whole program, so call it only if needed. */
void exact_result_describe_inputs(struct result *result, const struct exact_job *job);

/* Adds the run's totals and caveats. An unfinished run brings a caveat that says so. */
struct result_run *exact_result_add(struct result *result, const struct exact_run *run);

/* Adds a row for each thread of `run` to the result's last run. */
void exact_result_add_rows(struct result *result, const struct exact_run *run);
