/* Whether B is slower than A, and why. In a suite, A is the baseline and B is the present build.
 *
 * Changes, bounds and limits are shares of A: 0.01 is 1%. A comparison owns all that it points to.
 */
#pragma once

#include "result/profile.h"
#include "result/result.h"
#include "result/series.h"
#include "stats/paired.h"

enum side {
    SIDE_A,
    SIDE_B,
    SIDES
};

enum verdict {
    VERDICT_NONE, /* the event is only shown */
    VERDICT_SAME, /* within the wider end of its interval */
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_UNCLEAR,
};

struct event_change {
    const struct result_event *event; /* of side B */
    struct series samples[SIDES];     /* if paired, equal places have the same seed */
    uint64_t *seeds;                  /* of the pairs, or null if the sides are not paired */
    double typical[SIDES];            /* the mean of counts, the median of timings; or NAN */
    double spread[SIDES];             /* the standard deviation over the mean; or NAN */
    struct change_estimate estimate;
    enum verdict verdict;
    bool over_limit; /* the whole interval is */
};

struct function_change {
    char *name;
    uint64_t cost[SIDES]; /* its own, of the first event */
    bool was_unlisted;    /* the baseline tells only that it cost `cost[SIDE_A]` at most */
};

enum comparison_state {
    COMPARISON_MADE,
    COMPARISON_ADDED,   /* there is no A */
    COMPARISON_REMOVED, /* there is no B */
    COMPARISON_FAILED,
};

/* What one side gave. */
struct measurement {
    struct result result;
    struct profile *profile; /* of one seed, or null */
    uint64_t unlisted_cost;  /* the most that a function missing from the profile can have cost */
};

typedef VECTOR(char *) string_list;

struct comparison {
    char *name; /* of a benchmark, or null */
    enum comparison_state state;
    char *failure; /* may have several lines */
    struct measurement sides[SIDES];
    const char *sample_name;                  /* "seed", "run" or "layout" */
    double limit;                             /* or NAN */
    VECTOR(struct event_change) changes;      /* the first gives the verdict */
    VECTOR(struct function_change) functions; /* those that moved most, first */
    string_list differences;                  /* of inputs and settings */
    string_list warnings;
};

struct comparison_report {
    bool is_suite;
    bool is_update;       /* so nothing passes or fails a limit */
    const char *revision; /* for LNT, or null */
    VECTOR(struct comparison *) comparisons;
};

/* The verdict, or else the state, as a stable word. */
const char *comparison_outcome(const struct comparison *comparison);
const char *verdict_name(enum verdict verdict);
bool comparison_is_over_limit(const struct comparison *comparison);

/* The geometric mean of the changes that give verdicts, and how many those are. */
struct change_estimate comparison_report_mean(const struct comparison_report *report,
                                              size_t *count);

void comparison_clear_changes(struct comparison *comparison);
void comparison_free(struct comparison *comparison);
void comparison_report_free(struct comparison_report *report);
void measurement_free(struct measurement *measurement);
void string_list_free(string_list *list);
