/* From the runs of two sides to verdicts. It measures nothing, so saved results, baselines, shards
 * and fresh runs are all judged alike. */
#pragma once

#include "result/comparison.h"

struct criteria {
    string_list events; /* to judge; if empty, the first event of B */
    double limit;       /* a share, or NAN for none */
    double tolerance;   /* the widest bound that counts as no difference; NAN for the default */
    size_t chances;     /* intervals that share the 5% of false alarms: looks times events */
    bool taken_apart;   /* timings met different conditions, so their seeds do not pair them */
    bool by_layout;     /* each seed is a build of its own */
};

/* Sets the comparison's changes from its sides. It fails if a judged event has no counts. */
void judge_changes(struct comparison *comparison, const struct criteria *criteria);

/* Whether more samples would tell nothing of use. */
bool judge_is_settled(const struct comparison *comparison, const struct criteria *criteria);

/* Whether a baseline has seeds enough for later checks to decide about the limit. */
bool judge_is_enough_for_baseline(const struct result *result, const struct criteria *criteria);

/* The seed whose pair changed most like the whole. */
uint64_t judge_typical_seed(const struct comparison *comparison);

void comparison_fail(struct comparison *comparison, const char *format, ...) PRINTF_LIKE(2);
