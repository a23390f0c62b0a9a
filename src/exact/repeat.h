/* Runs one job several times in a row, with the user's commands around each run. */
#pragma once

#include "exact/exact.h"

struct repetition {
    uint64_t runs;          /* 0 for no limit */
    const char *pre, *post; /* shell commands, or null */
    bool syncs;
    bool keeps_rows; /* of the first run's threads */
    bool is_quiet;
    const char *notes_prefix;
};

struct repeated {
    int exit_status;
    bool any_finished; /* a run reached its own end */
    char *notes;       /* the last run's `exact_notes`, for the caller to free */
};

/* Adds the runs to `result`. */
struct repeated exact_repeat(const struct repetition *repetition, struct exact_job job,
                             struct result *result);

/* Runs the command of an option such as --pre, if there is one. Its failure is fatal. */
void exact_run_hook(const char *option, const char *text);
