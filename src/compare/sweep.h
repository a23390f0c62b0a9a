/* Exact runs over seeds, for one comparison or for many at once.
 *
 * A sweep goes in stages: one trial run of each side at half speed, which also fills any cache
 * under --write; then seeds, up to each look; then a profile. Each stage follows from the counts so
 * far and never from real time, so the result is the same for any number of jobs. */
#pragma once

#include "compare/sample.h"
#include "exact/input.h"

enum sweep_goal {
    SWEEP_COMPARE,  /* both sides, until the verdict is settled */
    SWEEP_CHECK,    /* side B, against an A that is already there, or empty */
    SWEEP_BASELINE, /* side B, until it can serve as a baseline */
};

struct sweep {
    const struct plan *plan;
    struct comparison *comparison; /* gains its sides and changes, or fails */
    enum sweep_goal goal;
    bool always_profiles; /* for a flame graph, even if nothing changed */
    struct annotation_request annotation;
    struct exact_input *input; /* unless the plan names a file; null for none */
    struct harness_rows rows;  /* if the plan has a harness */
    int failure_status;        /* set if the comparison fails */

    /* The rest is private. */
    enum {
        STAGE_NEW,
        STAGE_TRIAL,
        STAGE_SEEDS,
        STAGE_PROFILE,
        STAGE_DONE
    } stage;
    VECTOR(struct sample) tasks; /* of this stage */
    size_t started, finished, running, samples;
    uint64_t host_peak_bytes;         /* of any run so far; 0 before the first has ended */
    uint64_t half_speed_count[SIDES]; /* or 0 */
    const struct harness *printed_by[SIDES];
    struct last_build last_build;
    int input_fd;
};

/* Runs up to `jobs` programs at once. One with a build or a preparation runs alone, and in a suite
 * no benchmark runs beside itself unless it is harmless. With 0, only the seeds of one harmless
 * benchmark run together. After an interrupt, dies of it. */
void sweep_run_all(struct sweep *sweeps, size_t count, size_t jobs);

/* Moves its comparison to the list, or those of its harness. */
void sweep_finish(struct sweep *sweep, measured_list *list);
