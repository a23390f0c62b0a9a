/* From the runs of two sides to verdicts. It measures nothing, so saved results, baselines, shards
 * and fresh runs are all judged alike. */
#pragma once

#include "base/option.h"
#include "result/comparison.h"

struct event_limit {
    char *event;
    double limit;
};

struct criteria {
    string_list events;                /* to judge; if empty, the first event of B */
    double limit;                      /* a share, or NAN for none */
    VECTOR(struct event_limit) limits; /* that replace it for one event; the last holds */
    bool hears_time;                   /* the user named no events, so see arbiter.h */
    bool is_strict;                    /* any difference is above the limit */
    unsigned allowed;                  /* doubts that do not count */
    bool has_baseline;                 /* A is one, which the user can update */
    double tolerance; /* the widest bound that counts as no difference; NAN for the default */
    size_t chances;   /* intervals that share the 5% of false alarms: looks times events */
    bool taken_apart; /* timings met different conditions, so their seeds do not pair them */
    bool by_layout;   /* each seed is a build of its own */
};

bool criteria_have_limit(const struct criteria *criteria);

/* The limit that is set for the event by name, or null. */
const struct event_limit *criteria_name_limit(const struct criteria *criteria, const char *event);

/* Handlers of options, on a `struct criteria`: PERCENT or EVENT=PERCENT, and a list of doubts. */
void criteria_set_limit(const struct option_use *use);
void criteria_allow(const struct option_use *use);

/* Sets the comparison's changes from its sides. It fails if a judged event has no counts. */
void judge_changes(struct comparison *comparison, const struct criteria *criteria);

/* Whether more samples would tell nothing of use. */
bool judge_is_settled(const struct comparison *comparison, const struct criteria *criteria);

/* Whether a baseline has seeds enough for later checks to decide about the limit. */
bool judge_is_enough_for_baseline(const struct result *result, const struct criteria *criteria);

/* The seed whose pair changed most like the whole. */
uint64_t judge_typical_seed(const struct comparison *comparison);

void comparison_fail(struct comparison *comparison, const char *format, ...) PRINTF_LIKE(2);

/* Says which side's failure it was. A benchmark that fails in the earlier revision is only new, so
 * it loses that side and goes on. */
void comparison_blame_side(struct comparison *comparison, enum side side);
