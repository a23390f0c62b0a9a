/* Whether B is slower than A, and why.
 *
 * Changes, bounds and limits are shares of A: 0.01 is 1%. A comparison owns all that it points to.
 */
#pragma once

#include "result/annotation.h"
#include "result/costs.h"
#include "result/result.h"
#include "result/series.h"
#include "stats/paired.h"

enum verdict {
    VERDICT_NONE, /* the event is only shown */
    VERDICT_SAME, /* within the wider end of its interval */
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_UNCLEAR,
    VERDICT_MOVED,   /* the same code ran at other addresses */
    VERDICT_CHANGED, /* the work is not the same */
};

/* Why a comparison does not pass, though nothing is shown to be above its limit. */
enum doubt {
    DOUBT_ADDED = 1 << 0,
    DOUBT_REMOVED = 1 << 1,
    DOUBT_REDEFINED = 1 << 2,
    DOUBT_OUTPUT = 1 << 3,
    DOUBT_ENTRIES = 1 << 4,
    DOUBT_OUTSIDE = 1 << 5,
    DOUBT_UNCLEAR = 1 << 6,
};

/* In the order of the bits, and then a null. */
extern const char *const doubt_names[];

/* From the best to the worst. */
enum standing {
    STANDING_PASSED,
    STANDING_UNDECIDED,
    STANDING_OVER_LIMIT,
    STANDING_FAILED,
};

struct event_change {
    const struct result_event *event; /* of side B */
    struct series samples[SIDES];     /* if paired, equal places have the same seed */
    uint64_t *seeds;                  /* of the pairs, or null if the sides are not paired */
    double typical[SIDES];            /* the mean of counts, the median of timings; or NAN */
    double spread[SIDES];             /* the standard deviation over the mean; or NAN */
    struct change_estimate estimate;
    enum verdict verdict;
    double limit;      /* or NAN */
    bool over_limit;   /* the whole interval is; or in strict mode, anything differs */
    bool is_undecided; /* the interval reaches to both sides of the limit */
    bool beats_limit;  /* it is surely better by more than the limit */
    bool is_overruled; /* by modelled time, so its limit does not hold */
    bool is_new;       /* it is to be judged, but A lacks it */
};

/* How a count and a modelled time were weighed against each other. */
struct hearing {
    enum {
        HEARD_NOTHING,
        HEARD_COUNT,
        HEARD_TIME,
        HEARD_CONFLICT,
    } outcome;
    size_t count, time; /* among the changes */
    double margin;
};

/* The change that speaks for the two; with no hearing, the first. */
static inline size_t hearing_decider(const struct hearing *hearing)
{
    return hearing->outcome == HEARD_TIME ? hearing->time : hearing->count;
}

struct function_change {
    const char *name; /* from `costs_keep_name` */
    uint64_t cost[SIDES];
    uint64_t calls[SIDES]; /* this and the next two, only beside an inclusive cost */
    bool is_own;
    bool is_inlined;         /* on some side, so `calls` is not all */
    bool is_unlisted[SIDES]; /* so the cost is only a bound from above */
};

typedef VECTOR(struct function_change) function_change_list;

/* A change that the function's callers do not account for: in its calls of another, or in its own
 * work. Its texts are from `costs_keep_name`. */
struct cause {
    const char *function;
    const char *callee; /* null for its own work */
    const char *place;  /* "parse.c:88", or empty */
    bool is_inlined;    /* the callee, on some side */
    bool may_be_old;    /* side A left these calls out, and may have had as many */
    uint64_t calls[SIDES], cost[SIDES];
    bool is_unlisted[SIDES];
};

typedef VECTOR(struct cause) cause_list;

/* Those that moved most, first; in the last two lists, the user's own code before all other. */
struct function_changes {
    const char *event; /* from `costs_keep_name` */
    uint64_t seed, total_before;
    function_change_list list; /* by their own cost */
    function_change_list inclusives;
    cause_list causes;
};

/* What ran at one seed, by `struct code_print`, with all else that the run saw. */
struct run_print {
    uint64_t contents; /* 0 if unknown */
    uint64_t places, seed, loader_instructions;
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
    cost_tables costs;
    struct profile *profile; /* until it is annotated, or for a flame graph; or null */
    char *output;            /* a print of its standard output, or null */
    struct run_print code;
    uint64_t least_entries, most_entries; /* of the counted function or region; or 0 */
};

typedef VECTOR(char *) string_list;

struct comparison {
    char *name; /* of a benchmark, or null */
    enum comparison_state state;
    char *failure;         /* may have several lines */
    char *earlier_failure; /* why a benchmark has no A in an earlier revision; or null */
    struct measurement sides[SIDES];
    const char *sample_name; /* "seed", "run" or "layout" */
    VECTOR(struct event_change) changes;
    struct hearing hearing;
    char *reason;   /* which of the two decided, and why; or null */
    size_t leading; /* the change that gives the verdict */
    bool is_gated;  /* there is a limit, so doubts count */
    bool is_strict;
    unsigned doubts;
    struct function_changes functions;
    annotation_list annotations;
    string_list differences; /* of inputs and settings */
    string_list warnings;
    string_list advice; /* each doubt, and what to do */
};

struct comparison_report {
    bool is_suite;
    bool is_update;                 /* so nothing passes or fails a limit */
    bool is_listing;                /* nor is there anything to compare with */
    const char *revision, *machine; /* for LNT, or null */
    char *part;           /* tells a suite or a shard from others, as in "-tests-2of4"; or null */
    char *commits[SIDES]; /* where they are known */
    VECTOR(struct comparison *) comparisons;
};

/* The verdict, or else the state, as a stable word. */
const char *comparison_outcome(const struct comparison *comparison);
const char *verdict_name(enum verdict verdict);
const char *doubt_name(enum doubt doubt);
bool comparison_is_over_limit(const struct comparison *comparison);
enum standing comparison_standing(const struct comparison *comparison);

/* Whether the event is judged to have gone one way. */
static inline bool change_has_direction(const struct event_change *change)
{
    return change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER;
}

/* The geometric mean of the changes that give verdicts, and how many those are. */
struct change_estimate comparison_report_mean(const struct comparison_report *report,
                                              size_t *count);

void comparison_clear_changes(struct comparison *comparison);
void comparison_free(struct comparison *comparison);
void comparison_report_free(struct comparison_report *report);
void function_changes_free(struct function_changes *changes);
void measurement_free(struct measurement *measurement);
void string_list_free(string_list *list);
