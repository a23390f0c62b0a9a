#include "compare/explain.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

enum {
    MOST_FUNCTIONS = 10,
    /* A function is listed if it moved by this part of what the first one did. */
    SMALLEST_PART = 100,
};

/* Code layout alone moves a time by this much, and simulated misses by far more. */
#define LAYOUT_CHANGE 0.05

static void add_differences(struct comparison *comparison, const result_facts *a,
                            const result_facts *b, bool show_values)
{
    for (size_t i = 0; i < a->count + b->count; i++) {
        const char *name = i < a->count ? a->items[i].name : b->items[i - a->count].name;
        const char *before = result_find_fact(a, name), *after = result_find_fact(b, name);

        if ((before && i >= a->count) || (before && after && strcmp(before, after) == 0))
            continue;
        /* A suite is there to measure changed programs. */
        if (comparison->name && strcmp(name, "program") == 0)
            continue;
        VECTOR_PUSH(&comparison->differences,
                    show_values || result_input_is_readable(name)
                        ? xasprintf("%s (%s, then %s)", name, before ?: "none", after ?: "none")
                        : xstrdup(name));
    }
}

static void find_differences(struct comparison *comparison)
{
    const struct result *a = &comparison->sides[SIDE_A].result;
    const struct result *b = &comparison->sides[SIDE_B].result;

    if (a->model != b->model) {
        VECTOR_PUSH(&comparison->differences, xasprintf("model (%u, then %u)", a->model, b->model));
        VECTOR_PUSH(&comparison->warnings,
                    xstrdup("the two models count differently, so the change may not be the "
                            "program's; measure both sides with one release of steady"));
    }
    add_differences(comparison, &a->settings, &b->settings, true);
    add_differences(comparison, &a->inputs, &b->inputs, false);
}

static int order_by_name(const void *left, const void *right)
{
    const struct function_change *one = left, *other = right;

    return strcmp(one->name, other->name);
}

static void merge_names(function_costs *costs)
{
    struct function_change *items = costs->items;
    size_t kept = 0;

    if (costs->count)
        qsort(items, costs->count, sizeof *items, order_by_name);
    for (size_t i = 0; i < costs->count; i++) {
        if (!kept || order_by_name(&items[kept - 1], &items[i]) != 0) {
            items[kept++] = items[i];
            continue;
        }
        items[kept - 1].cost[SIDE_A] += items[i].cost[SIDE_A];
        items[kept - 1].cost[SIDE_B] += items[i].cost[SIDE_B];
        free(items[i].name);
    }
    costs->count = kept;
}

/* Code without a symbol goes by its address, which means nothing in another build. */
static char *lasting_name(const struct profile_function *function)
{
    const char *object = basename(function->object);

    if (fnmatch("*+0x+([[:xdigit:]])", function->name, FNM_EXTMATCH) != 0)
        return xstrdup(function->name);
    return xasprintf("(unnamed, in %s)",
                     strstr(object, ".so") || *object == '[' ? object : "a program");
}

static void add_costs(function_costs *costs, const struct profile *profile, enum side side,
                      bool keeps_addresses)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        struct function_change added = {.name = keeps_addresses ? xstrdup(function->name)
                                                                : lasting_name(function)};

        added.cost[side] = function->self[0];
        VECTOR_PUSH(costs, added);
    }
    merge_names(costs);
}

function_costs explain_costs_by_name(const struct profile *profile)
{
    function_costs costs = {0};

    add_costs(&costs, profile, SIDE_A, false);
    return costs;
}

void function_costs_free(function_costs *costs)
{
    for (size_t i = 0; i < costs->count; i++)
        free(costs->items[i].name);
    free(costs->items);
}

static uint64_t movement(const struct function_change *function)
{
    return MAX(function->cost[SIDE_A], function->cost[SIDE_B]) -
           MIN(function->cost[SIDE_A], function->cost[SIDE_B]);
}

static int order_by_movement(const void *left, const void *right)
{
    uint64_t one = movement(left), other = movement(right);

    return one == other ? order_by_name(left, right) : one > other ? -1 : 1;
}

static void find_functions(struct comparison *comparison)
{
    const struct measurement *a = &comparison->sides[SIDE_A], *b = &comparison->sides[SIDE_B];
    const char *program = result_find_fact(&a->result.inputs, "program");
    bool is_one_build =
        program && strcmp(program, result_find_fact(&b->result.inputs, "program") ?: "") == 0;
    function_costs costs = {0};

    add_costs(&costs, a->profile, SIDE_A, is_one_build);
    add_costs(&costs, b->profile, SIDE_B, is_one_build);
    for (size_t i = 0; i < costs.count; i++) {
        struct function_change *function = &costs.items[i];

        function->was_unlisted = a->unlisted_cost && !function->cost[SIDE_A];
        if (function->was_unlisted)
            function->cost[SIDE_A] = MIN(a->unlisted_cost, function->cost[SIDE_B]);
    }
    if (costs.count)
        qsort(costs.items, costs.count, sizeof *costs.items, order_by_movement);
    for (size_t i = 0; i < MIN(costs.count, MOST_FUNCTIONS); i++) {
        struct function_change function = costs.items[i];

        if (movement(&function) <= movement(costs.items) / SMALLEST_PART)
            break;
        function.name = xstrdup(function.name);
        VECTOR_PUSH(&comparison->functions, function);
    }
    function_costs_free(&costs);
}

static bool has_caveat(const struct result *result, const char *text)
{
    for (size_t i = 0; i < result->caveats.count; i++)
        if (strcmp(result->caveats.items[i].text, text) == 0)
            return true;
    return false;
}

static void warn_of_caveats(struct comparison *comparison, enum side side)
{
    const struct result *result = &comparison->sides[side].result;

    for (size_t i = 0; i < result->caveats.count; i++) {
        const char *text = result->caveats.items[i].text;
        bool is_shared = has_caveat(&comparison->sides[!side].result, text);
        const char *prefix = comparison->name ? (side == SIDE_A ? "baseline: " : "")
                                              : (side == SIDE_A ? "A: " : "B: ");

        if (!is_shared || side == SIDE_B)
            VECTOR_PUSH(&comparison->warnings, xasprintf("%s%s", is_shared ? "" : prefix, text));
    }
}

static const char *sampling_warning(const struct comparison *comparison)
{
    const struct event_change *change = &comparison->changes.items[0];
    bool is_exact = comparison->sides[SIDE_B].result.kind == RESULT_EXACT;
    bool has_moved = change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER;

    if (!change->seeds && is_exact)
        return "the sides have no seed in common; measure both with the same --seed";
    if (isnan(change->estimate.interval.low))
        return "there are too few runs for an interval; take ten or more of each side";
    if (!change->seeds)
        return "the sides were timed apart, so drift of the machine counts as a change; "
               "'steady compare --native' alternates them";
    if (is_exact && change->samples[SIDE_B].count == 1)
        return has_moved ? "one seed is one layout and one schedule, and others may disagree; "
                           "compare over several seeds"
                         : NULL;
    if (has_moved && strcmp(comparison->sample_name, "layout") != 0 &&
        (change->event->simulated || (!is_exact && fabs(change->estimate.change) < LAYOUT_CHANGE)))
        return "the order of functions alone can cause such a change; to vary it, build with "
               "'steady link' for each seed";
    return NULL;
}

static void warn_of_events(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct event_change *change = &comparison->changes.items[i];

        if (!change->samples[SIDE_A].count && comparison->name)
            VECTOR_PUSH(&comparison->warnings,
                        xasprintf("the baseline has no '%s'; 'steady check --update' adds it",
                                  change->event->name));
        else if (change->verdict && !change->over_limit &&
                 change->estimate.change > comparison->limit &&
                 change->estimate.interval.high > change->estimate.interval.low)
            VECTOR_PUSH(&comparison->warnings,
                        xasprintf("'%s' may be above the limit, but its interval reaches below it; "
                                  "more %ss would tell",
                                  change->event->name, comparison->sample_name));
    }
}

void explain_comparison(struct comparison *comparison)
{
    if (comparison->state == COMPARISON_ADDED)
        warn_of_caveats(comparison, SIDE_B);
    if (comparison->state != COMPARISON_MADE)
        return;

    const struct event_change *first = &comparison->changes.items[0];
    const struct profile *a = comparison->sides[SIDE_A].profile;
    const char *warning = sampling_warning(comparison);

    find_differences(comparison);
    warn_of_caveats(comparison, SIDE_A);
    warn_of_caveats(comparison, SIDE_B);
    warn_of_events(comparison);
    if (warning)
        VECTOR_PUSH(&comparison->warnings, xstrdup(warning));
    if (a && comparison->sides[SIDE_B].profile &&
        strcmp(a->result.events.items[0].name, first->event->name) == 0 &&
        (first->verdict == VERDICT_SLOWER || first->verdict == VERDICT_FASTER))
        find_functions(comparison);
}
