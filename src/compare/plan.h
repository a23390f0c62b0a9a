/* What to measure for one comparison. Command lines and suites both fill it in. */
#pragma once

#include "base/command_line.h"
#include "compare/judge.h"
#include "compare/metrics.h"
#include "compare/workspace.h"
#include "exact/options.h"
#include "harness/harness.h"

enum {
    /* The fewest pairs that all lean one way by chance less than one time in twenty. */
    FIRST_SEEDS = 6,
    DEFAULT_MOST_SEEDS = 48,
    MOST_SAMPLES = 100000,
    MOST_JOBS = 256,
};

struct side_plan {
    const char *command; /* null if this side is not measured */
    const char *build;   /* run for each seed, which replaces {seed} here and in the command */
    const char *prepare; /* run before each run */
};

struct plan {
    struct side_plan sides[SIDES];
    struct exact_options exact; /* its seed is the first; native runs use its seed and timeout */
    struct criteria criteria;
    const char *shell;           /* as for `command_line_from_string` */
    const char *directory;       /* where commands start, or null */
    const char *input;           /* a path from there, or null */
    struct workspace *workspace; /* where the sides take turns; or null */
    metric_list metrics;
    text_list higher_is_better;       /* names of metrics */
    bool has_harness;                 /* so there is a row for each benchmark that it reports */
    const struct harness *harness;    /* or null, to recognise it */
    enum virtual_clock harness_clock; /* the user's choice; with none, it runs under each */
    const char *name, *filter;        /* in a suite: the entry's; and a pattern for rows, or null */
    bool shows_output;
    size_t first_samples, most_samples; /* equal if the user chose the number */
};

static inline bool plan_builds(const struct plan *plan)
{
    return plan->sides[SIDE_A].build || plan->sides[SIDE_B].build;
}

/* `chosen` is the user's choice, or 0 to start with `first` and go on as needed. The 5% of false
 * alarms are shared by `intervals` at each look. */
void plan_set_samples(struct plan *plan, size_t chosen, size_t first, size_t most,
                      size_t intervals);

/* An event that is not exact, or is repeated, is fatal. */
void plan_check_exact_events(const struct plan *plan);

/* Takes the events to judge from `exact`, where the default is instructions and modelled time. */
void plan_choose_exact_events(struct plan *plan);

bool plan_judges(const struct plan *plan, const char *event);

/* In the first, the text for reports stays as it was typed, with any {seed}. */
struct command_line plan_command(const struct plan *plan, enum side side, uint64_t seed);
struct command_line plan_seeded_command(const struct plan *plan, enum side side, uint64_t seed);

/* The file for standard input, as a path from here; allocated. */
char *plan_input_path(const struct plan *plan);

/* Adds what defines a benchmark besides its command: its input's contents, and its preparation. */
void plan_describe_inputs(const struct plan *plan, enum side side, result_facts *inputs);

/* What was built last. Zeroed memory is nothing. */
struct last_build {
    const char *command;
    uint64_t seed;
    enum side side;
};

/* Puts the side in place. Runs its build, unless that was the last one, and then its preparation.
 * If one fails, so does the comparison, and this gives false. */
bool plan_get_ready(const struct plan *plan, enum side side, uint64_t seed, struct last_build *last,
                    struct comparison *comparison);
