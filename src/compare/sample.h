/* One exact run of a sweep: starting it, and keeping what it showed in its side's measurement. */
#pragma once

#include "base/capture.h"
#include "compare/annotate.h"
#include "compare/harness_rows.h"
#include "exact/files_read.h"

enum sample_kind {
    SAMPLE_TRIAL, /* at half speed, and not counted */
    SAMPLE_COUNTS,
    SAMPLE_PROFILE,
    SAMPLE_FORECAST, /* of a harness: the same seed again, under the clock of modelled cycles */
};

/* The caller fills in the first part. It must stay where it is while it runs. */
struct sample {
    const struct plan *plan;
    struct comparison *comparison;
    enum sample_kind kind;
    enum side side;
    uint64_t seed;
    struct annotation_request annotation;
    bool keeps_profile;        /* for a flame graph */
    bool is_for_storage;       /* so only the largest functions are kept */
    struct harness_rows *rows; /* if the plan has a harness, with the side's programs found */
    void *context;
    bool is_running;         /* this and the next are the caller's own */
    struct exact_run *ended; /* until it is finished */

    const struct harness *printed_by; /* afterwards: one that ran as a plain command, or null */

    struct command_line command;
    struct harness_script script;
    exact_events profiled;
    struct captured output, errors;
    struct drain output_drain, error_drain;
    struct files_read *files; /* or null */
};

/* The run's `job.context` is the sample. */
void sample_start(struct sample *sample, struct exact_input *input);

/* Keeps what the run showed, and frees it. Gives null; or why it failed, allocated. A trial keeps
 * only its output, sets `trial_count`, and never fails: a program with deadlines of its own may not
 * bear half speed. */
char *sample_finish(struct sample *sample, struct exact_run *run, uint64_t *trial_count);

/* Frees the run, and keeps nothing. */
void sample_discard(struct sample *sample, struct exact_run *run);
