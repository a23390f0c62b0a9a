#include "compare/suite_keys.h"

#include <string.h>

static void add_events(const struct option_use *use)
{
    struct plan *plan = use->target;

    exact_events_add(&plan->exact.events, use->value);
    plan_check_exact_events(plan);
}

static void add_metric(const struct option_use *use)
{
    metrics_add(use->target, use->value);
}

static void set_harness(const struct option_use *use)
{
    struct plan *plan = use->target;

    plan->has_harness = strcmp(use->value, "none") != 0;
    plan->harness = plan->has_harness ? harness_named(use->name, use->value) : NULL;
}

#define OPTIONS struct benchmark_plan
static const struct option_row benchmark_rows[] = {
    {"command", 0, "COMMAND", SETS(plan.sides[SIDE_B].command), .traits = OPTION_COMMAND},
    {"prepare", 0, "COMMAND", SETS(plan.sides[SIDE_B].prepare), .traits = OPTION_COMMAND},
    {"build", 0, "COMMAND", SETS(plan.sides[SIDE_B].build), .traits = OPTION_COMMAND},
    {"input", 0, "FILE", SETS(plan.input)},
    {"shell", 0, "SHELL", SETS(plan.shell)},
    {"metrics", 0, "NAME=PATTERN", CALLS_ON(plan.metrics, add_metric),
     .traits = OPTION_LIST | OPTION_MAP | OPTION_ADDS_UP},
    {"higher-is-better", 0, "NAME", SETS(plan.higher_is_better),
     .traits = OPTION_LIST | OPTION_ADDS_UP},
    {"native-fail-above", 0, "PERCENT", CALLS_ON(native_limit, option_set_share)},
    {0},
};

const struct option_row suite_harness_rows[] = {
    {"harness", 0, "NAME",
     "auto, google-benchmark, go, criterion, catch2, pytest-benchmark, vitest or codspeed",
     CALLS_ON(plan, set_harness)},
    {0},
};

const struct option_row suite_limit_rows[] = {
    {"event", 'e', "LIST", "what to judge (modelled time and instructions)",
     CALLS_ON(plan, add_events), .alias = "events", .traits = OPTION_LIST},
    {"fail-above", 0, "[EVENT=]PERCENT", "the limit of all events (1%; 5% native), or of one",
     CALLS_ON(plan.criteria, criteria_set_limit),
     .traits = OPTION_LIST | OPTION_MAP | OPTION_ADDS_UP},
    {"strict", 0, NULL, "fail if any count differs at all, in either direction",
     SETS(plan.criteria.is_strict)},
    {"allow", 0, "LIST",
     "pass in spite of: added, removed, redefined, output, entries, outside, unclear",
     CALLS_ON(plan.criteria, criteria_allow), .traits = OPTION_LIST | OPTION_ADDS_UP},
    {"seeds", 0, "N", "use exactly N seeds; otherwise 6, or more as needed", SETS(seeds),
     .least = 1, .most = MOST_SAMPLES},
    {"max-seeds", 0, "N", "the most that may be needed (48)", SETS(most_seeds), .least = 1,
     .most = MOST_SAMPLES},
    {0},
};

static const struct option_group groups[] = {
    {NULL, benchmark_rows, 0},
    {NULL, suite_harness_rows, 0},
    {NULL, suite_limit_rows, 0},
    EXACT_OPTION_GROUPS(offsetof(struct benchmark_plan, plan.exact)),
    {0},
};

struct suite_key suite_key_named(const char *name)
{
    for (const struct option_group *group = groups; group->rows; group++)
        for (const struct option_row *row = group->rows; row->apply; row++)
            if (option_is_named(row, name))
                return (struct suite_key){group, row,
                                          strcmp(name, row->name) == 0 ? row->name : row->alias};
    return (struct suite_key){0};
}
