/* Times several commands, with their hooks, for `steady time`.
 *
 * Commands run in rounds, once each a round, in a balanced order; so all get the same number of
 * runs, the same layouts and the same share of any drift. */
#pragma once

#include "native/native.h"

enum hook {
    HOOK_SETUP,    /* before a command's runs */
    HOOK_PREPARE,  /* before each run */
    HOOK_CONCLUDE, /* after each run */
    HOOK_CLEANUP,  /* after a command's runs */
    HOOK_COUNT,
};

extern const char *const hook_options[HOOK_COUNT];

struct benchmark {
    struct command_line command;
    struct command_line hooks[HOOK_COUNT]; /* zeroed where there is none */
    struct native_settings settings;
    struct native_subject *subject;
    struct result result;
};

struct timing_plan {
    uint64_t warmups, min_runs, max_runs;
    uint64_t seed, layouts; /* rounds cycle through this many seeds; 0 keeps to the first */
    bool sequential;        /* one command's runs, then the next one's */
    int64_t target_ns;      /* for each command, unless the numbers of runs decide */
    bool shows_progress;
    bool ignored_statuses[256];

    /* Optional: is called between runs, twice a second at most, to save those so far. */
    void (*save)(void *context);
    void *context;
};

/* Gives the exit status, after saying why if it is not 0. What ran before a failure, a time-out or
 * an interrupt is kept, with a caveat. */
int timing_run(const struct timing_plan *plan, struct benchmark *benchmarks, size_t count);
