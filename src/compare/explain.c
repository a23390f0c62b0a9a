#include "compare/explain.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/annotate.h"
#include "compare/arbiter.h"
#include "compare/function_changes.h"

/* Code layout alone moves a time by this much, and simulated misses by far more. */
#define LAYOUT_CHANGE 0.05

static bool names_files(const result_facts *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (result_input_is_file(inputs->items[i].name))
            return true;
    return false;
}

static bool runs_alike(const result_facts *a, const result_facts *b)
{
    return strcmp(result_find_fact(a, "arguments") ?: "", result_find_fact(b, "arguments") ?: "") ==
           0;
}

static void add_differences(struct comparison *comparison, const result_facts *a,
                            const result_facts *b, bool show_values)
{
    for (size_t i = 0; i < a->count + b->count; i++) {
        const char *name = i < a->count ? a->items[i].name : b->items[i - a->count].name;
        const char *before = result_find_fact(a, name), *after = result_find_fact(b, name);

        if ((before && i >= a->count) || (before && after && strcmp(before, after) == 0))
            continue;
        /* Two programs read other files as a matter of course, and old results name none. */
        if (result_input_is_file(name) && (!before || !after || strchr(name, '(')) &&
            !(runs_alike(a, b) && names_files(a) && names_files(b)))
            continue;
        if (strcmp(name, "compiler") == 0 && (!before || !after))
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

    if (a->model != b->model)
        VECTOR_PUSH(&comparison->differences, xasprintf("model (%u, then %u)", a->model, b->model));
    add_differences(comparison, &a->settings, &b->settings, true);
    add_differences(comparison, &a->inputs, &b->inputs, false);
}

static void find_functions(struct comparison *comparison, const struct event_change *change)
{
    if (comparison->functions.event || !change_has_direction(change))
        return;
    comparison->functions = function_changes_find(comparison, change->event->name);
    annotate_place_causes(comparison);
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

        if ((!is_shared || side == SIDE_B) &&
            text != result_find_caveat(result, CAVEAT_OUTSIDE_TREE))
            VECTOR_PUSH(&comparison->warnings, xasprintf("%s%s", is_shared ? "" : prefix, text));
    }
}

static const char *sampling_warning(const struct comparison *comparison)
{
    const struct event_change *change = &comparison->changes.items[comparison->leading];
    bool is_exact = comparison->sides[SIDE_B].result.kind == RESULT_EXACT;
    bool has_moved = change_has_direction(change);

    if (!change->seeds && is_exact && !isnan(change->limit) && comparison->name)
        return NULL; /* it outran its baseline */
    if (!change->seeds && is_exact)
        return "the sides have no seed in common; measure both with the same --seed";
    if (isnan(change->estimate.interval.low))
        return "there are too few runs for an interval; take ten or more of each side";
    if (!change->seeds)
        return "the sides were timed apart, so drift of the machine counts as a change; "
               "'compare --native' and 'check --native --against' alternate them";
    if (is_exact && change->samples[SIDE_B].count == 1)
        return has_moved ? "one seed is one layout and one schedule, and others may disagree; "
                           "compare over several seeds"
                         : NULL;
    if (has_moved && strcmp(comparison->sample_name, "layout") != 0 &&
        ((change->event->simulated && !*change->event->unit &&
          !event_is_modelled_time(change->event)) ||
         (!is_exact && fabs(change->estimate.change) < LAYOUT_CHANGE)))
        return "the order of functions alone can cause such a change; to vary it, build with "
               "'steady link' for each seed";
    return NULL;
}

/* Modelled time is sampled, and spreads over the instructions nearby. So where the count bears out
 * most of its change, the count tells where that is. */
static const struct event_change *choose_explained(const struct comparison *comparison)
{
    const struct event_change *leading = &comparison->changes.items[comparison->leading];
    const struct event_change *count = &comparison->changes.items[comparison->hearing.count];

    if (comparison->hearing.outcome == HEARD_TIME &&
        comparison->leading == comparison->hearing.time &&
        count->estimate.change / leading->estimate.change >= 0.5)
        return count;
    return leading;
}

void explain_changes(struct comparison *comparison)
{
    find_differences(comparison);
    find_functions(comparison, choose_explained(comparison));
    find_functions(comparison, &comparison->changes.items[comparison->leading]);
    for (size_t i = 0; i < comparison->changes.count; i++)
        find_functions(comparison, &comparison->changes.items[i]);
}

void explain_weaknesses(struct comparison *comparison)
{
    const char *warning = comparison->changes.items[comparison->leading].verdict
                              ? sampling_warning(comparison)
                              : NULL;

    warn_of_caveats(comparison, SIDE_A);
    warn_of_caveats(comparison, SIDE_B);
    if (warning)
        VECTOR_PUSH(&comparison->warnings, xstrdup(warning));
}
