/* A suite made ready to run: the plans of the chosen benchmarks, and its setup. `steady check` and
 * `steady history` share it. */
#pragma once

#include "compare/baseline.h"
#include "compare/suite_plan.h"

struct suite_request {
    const char *path;        /* null for one entry with no name, which the settings describe */
    const char *setup;       /* for that one; or null */
    suite_settings settings; /* from the command line */
    const char *filter;      /* a pattern for names, or null */
    bool shows_output, is_native;
    size_t jobs; /* or 0 */
};

struct benchmarks {
    const struct suite_request *request;
    struct suite suite;
    char *directory;             /* the suite's */
    struct workspace *workspace; /* or null, if they run in that directory */
    VECTOR(struct benchmark_plan) plans;
    size_t intervals; /* how many share the 5% of false alarms */
};

/* steady.yaml, or steady.yml if only that exists. */
const char *benchmarks_default_path(void);

/* Bad input is fatal. */
struct benchmarks benchmarks_load(const struct suite_request *request, bool needs_workspace);

/* Whether the filter picks a stored benchmark, by its name or by that of its harness. */
bool benchmarks_are_chosen(const struct benchmarks *benchmarks, const struct baseline_entry *entry);

/* Runs the suite's setup, if it has one. Gives null; or why it failed, allocated. */
char *benchmarks_set_up(const struct benchmarks *benchmarks);
void benchmarks_free(struct benchmarks *benchmarks);
