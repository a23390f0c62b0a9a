/* A suite's counts over a range of commits, and the commits that moved them. It owns all that it
 * points to. */
#pragma once

#include "result/comparison.h"

struct history_commit {
    char *id, *date, *subject;
    bool is_visited; /* a bisection passes most by */
    bool is_broken;  /* it does not build */
    char *failure;   /* of its build or of a benchmark; or null */
};

struct history_series {
    char *benchmark, *event;
    bool is_metric;
    double *values; /* the mean over seeds at each commit, or NAN */
};

/* One event of a benchmark went beyond its limit, or the benchmark's work changed. */
struct history_move {
    size_t from, to;               /* commits; any between them have no counts */
    const char *benchmark, *event; /* those of a series */
    const char *verdict;
    bool over_limit;
    double change;
    struct function_changes functions;
    string_list differences, advice;
};

struct history {
    VECTOR(struct history_commit) commits; /* the oldest first */
    VECTOR(struct history_series) series;
    VECTOR(struct history_move) moves; /* in order of `to` */
    bool is_bisection;
    size_t last_good, first_bad; /* what it found; the second is 0 for nothing */
};

void history_free(struct history *history);
