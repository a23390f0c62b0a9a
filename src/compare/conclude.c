#include "compare/conclude.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/terminal.h"
#include "compare/arbiter.h"
#include "compare/explain.h"
#include "compare/output_print.h"

/* What one more symbol or two cost the dynamic loader. More than that is work of the program's. */
#define LOADER_SLACK 2000

#define OTHER_WORK (DOUBT_REDEFINED | DOUBT_OUTPUT | DOUBT_ENTRIES | DOUBT_OUTSIDE)

/* Takes `text`. One that the user allows is only a warning. */
static void doubt(struct comparison *comparison, const struct criteria *criteria, enum doubt kind,
                  char *text)
{
    if (criteria->allowed & kind) {
        VECTOR_PUSH(&comparison->warnings, text);
        return;
    }

    bool can_update = criteria->has_baseline && kind != DOUBT_UNCLEAR;

    comparison->doubts |= kind;
    VECTOR_PUSH(&comparison->advice,
                comparison->is_gated
                    ? xasprintf("%s. To accept that, use %s--allow %s", text,
                                can_update ? "'steady check --update', or " : "", doubt_name(kind))
                    : xstrdup(text));
    free(text);
}

/* Whether a setting or input says what the work is, and not how it was built or who ran it. */
static bool defines_work(const struct measurement *sides, const char *name, bool is_setting)
{
    const struct result *a = &sides[SIDE_A].result, *b = &sides[SIDE_B].result;

    /* The caches' settings come and go with their events. */
    if (is_setting)
        return fnmatch("@(I1|D1|LL)", name, FNM_EXTMATCH) != 0 ||
               (result_find_fact(&a->settings, name) && result_find_fact(&b->settings, name));
    if (strncmp(name, "env:", 4) == 0)
        return strcmp(result_find_fact(&b->settings, "portable") ?: "yes", "yes") == 0;
    /* Baselines without an output's print have neither of these. */
    if (strcmp(name, "input") == 0 || strcmp(name, "prepare") == 0)
        return sides[SIDE_A].output && sides[SIDE_B].output;
    return strcmp(name, "arguments") == 0 || strcmp(name, "stdin") == 0;
}

static const char *redefined_by(const struct measurement *sides, bool in_settings)
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct result *own = &sides[side].result, *other = &sides[!side].result;
        const result_facts *facts = in_settings ? &own->settings : &own->inputs;

        for (size_t i = 0; i < facts->count; i++) {
            const char *name = facts->items[i].name;
            const char *value =
                result_find_fact(in_settings ? &other->settings : &other->inputs, name);

            if ((!value || strcmp(value, facts->items[i].value) != 0) &&
                defines_work(sides, name, in_settings))
                return name;
        }
    }
    return NULL;
}

static void doubt_sameness(struct comparison *comparison, const struct criteria *criteria)
{
    const struct measurement *a = &comparison->sides[SIDE_A], *b = &comparison->sides[SIDE_B];
    const char *redefined = strcmp(a->result.command ?: "", b->result.command ?: "") != 0
                                ? "command"
                                : redefined_by(a, true) ?: redefined_by(a, false);
    enum output_match output =
        a->output && b->output ? output_print_match(a->output, b->output) : OUTPUT_SAME;
    const char *outside = result_find_caveat(&b->result, CAVEAT_OUTSIDE_TREE)
                              ?: result_find_caveat(&a->result, CAVEAT_OUTSIDE_TREE);

    if (a->result.model != b->result.model)
        doubt(comparison, criteria, DOUBT_REDEFINED,
              xstrdup("the two models count differently, so the change may not be the program's; "
                      "measure the older side again, with 'steady stat --save' or 'steady check "
                      "--update'"));
    else if (comparison->name && redefined)
        doubt(comparison, criteria, DOUBT_REDEFINED,
              xasprintf("its '%s' changed, so it is other work than before", redefined));
    else if (output == OUTPUT_DIFFERS)
        doubt(comparison, criteria, DOUBT_OUTPUT,
              xstrdup("the standard output differs, so the work may not be the same; "
                      "--show-output shows it"));
    else if (output == OUTPUT_VARIES && comparison->name)
        VECTOR_PUSH(&comparison->warnings,
                    xstrdup("the standard output varies from run to run, so it is not compared"));
    if (b->most_entries && b->most_entries < a->least_entries)
        doubt(comparison, criteria, DOUBT_ENTRIES,
              xasprintf("the counted part was entered %s times before, and now only %s; calls "
                        "that are inlined are counted only with -g, so use that or count a caller",
                        group_digits(a->least_entries).text, group_digits(b->most_entries).text));
    else if (a->most_entries && a->most_entries < b->least_entries)
        VECTOR_PUSH(&comparison->warnings,
                    xasprintf("the counted part was entered %s times before, and now %s",
                              group_digits(a->most_entries).text,
                              group_digits(b->least_entries).text));
    if (outside)
        doubt(comparison, criteria, DOUBT_OUTSIDE, xstrdup(outside));
}

/* The prints are of one seed. If the change does not show there, it may lie in code that only other
 * seeds run. */
static bool only_moved(const struct comparison *comparison, const struct event_change *change)
{
    const struct run_print *a = &comparison->sides[SIDE_A].code;
    const struct run_print *b = &comparison->sides[SIDE_B].code;
    size_t at = 0;

    if (!a->contents || a->contents != b->contents || a->places == b->places ||
        a->seed != b->seed || b->loader_instructions > a->loader_instructions + LOADER_SLACK)
        return false;
    while (change->seeds && at + 1 < change->samples[SIDE_B].count && change->seeds[at] != b->seed)
        at++;
    return change->verdict == VERDICT_UNCLEAR ||
           fabs(change->samples[SIDE_B].values[at] - change->samples[SIDE_A].values[at]) >=
               fabs(change->typical[SIDE_B] - change->typical[SIDE_A]) / 4;
}

static void withhold_verdicts(struct comparison *comparison, const struct criteria *criteria)
{
    bool any_moved = false;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        struct event_change *change = &comparison->changes.items[i];

        if (!change->verdict)
            continue;
        if (comparison->doubts & OTHER_WORK) {
            change->over_limit &= !(comparison->doubts & DOUBT_REDEFINED);
            change->verdict = change->over_limit ? change->verdict : VERDICT_CHANGED;
            change->is_undecided = change->beats_limit = false;
        } else if ((change->verdict != VERDICT_SAME || change->is_undecided) &&
                   !criteria->is_strict && !criteria->by_layout &&
                   !arbiter_blames_sharing(comparison) && only_moved(comparison, change)) {
            change->verdict = VERDICT_MOVED;
            change->over_limit = change->is_undecided = change->beats_limit = false;
            any_moved = true;
        }
    }
    if (any_moved)
        VECTOR_PUSH(&comparison->warnings,
                    xstrdup("the code that ran and its data are the same, at other addresses, so "
                            "the change is the luck of the layout; 'steady link' varies that"));
}

static void doubt_events(struct comparison *comparison, const struct criteria *criteria)
{
    static const enum caveat_kind hiding[] = {CAVEAT_CLOCK_SIZED, CAVEAT_UNREPEATED};
    bool has_gained = false;

    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct event_change *change = &comparison->changes.items[i];

        has_gained |= change->beats_limit;
        if (change->is_new && !(comparison->doubts & DOUBT_REDEFINED))
            doubt(comparison, criteria, DOUBT_ADDED,
                  xasprintf("the baseline has no '%s' to compare with", change->event->name));
        else if (change->is_undecided && comparison->hearing.outcome == HEARD_CONFLICT)
            doubt(comparison, criteria, DOUBT_UNCLEAR,
                  xasprintf("'%s' and modelled time disagree, and one is above the limit; measure "
                            "it with --native",
                            change->event->name));
        else if (change->is_undecided)
            doubt(comparison, criteria, DOUBT_UNCLEAR,
                  xasprintf("'%s' may be above the limit, as its interval reaches to both sides "
                            "of it; more %ss would tell",
                            change->event->name, comparison->sample_name));
    }
    for (size_t i = 0; comparison->is_gated && i < sizeof hiding / sizeof *hiding; i++)
        if (result_find_caveat(&comparison->sides[SIDE_B].result, hiding[i]))
            doubt(comparison, criteria, DOUBT_UNCLEAR,
                  xstrdup("the count may hide a change, for the reason in the warning"));
    if (has_gained && criteria->has_baseline)
        VECTOR_PUSH(&comparison->advice,
                    xstrdup("it has gained more than the limit; run 'steady check --update', or "
                            "losing the gain again will pass unseen"));
    if (criteria->has_baseline && comparison_is_over_limit(comparison))
        VECTOR_PUSH(&comparison->advice,
                    xstrdup("if that is intended, run 'steady check --update'"));
}

static int weight_of(const struct event_change *change)
{
    if (change->over_limit || change->is_undecided)
        return change->over_limit ? 4 : 3;
    if (change->is_overruled)
        return 0;
    return change->verdict == VERDICT_SLOWER ? 2 : change->verdict == VERDICT_FASTER;
}

/* The event that speaks for the comparison. Two commands go by the first, unless another decides
 * the exit status; a benchmark goes by the worst. */
static size_t choose_leading(const struct comparison *comparison)
{
    const struct event_change *changes = comparison->changes.items;
    size_t leading = hearing_decider(&comparison->hearing);

    for (size_t i = 0; i < comparison->changes.count; i++)
        if (weight_of(&changes[i]) > weight_of(&changes[leading]) &&
            (comparison->name || changes[i].over_limit || changes[i].is_undecided))
            leading = i;
    return leading;
}

void conclude_comparison(struct comparison *comparison, const struct criteria *criteria)
{
    if (!comparison->failure)
        judge_changes(comparison, criteria);
    if (comparison->failure)
        return;
    comparison->is_gated = criteria_have_limit(criteria);
    comparison->leading = choose_leading(comparison);
    if (!comparison->sides[SIDE_A].result.runs.count) {
        if (comparison->is_gated)
            doubt(comparison, criteria, DOUBT_ADDED,
                  comparison->earlier_failure
                      ? xasprintf("it does not run in the earlier revision: %s",
                                  comparison->earlier_failure)
                      : xstrdup("it is new, so there is nothing to compare it with"));
        explain_weaknesses(comparison);
        return;
    }
    explain_changes(comparison);
    doubt_sameness(comparison, criteria);
    withhold_verdicts(comparison, criteria);
    comparison->leading = choose_leading(comparison);
    doubt_events(comparison, criteria);
    arbiter_give_reason(comparison);
    explain_weaknesses(comparison);
}

struct comparison *conclude_removed(const char *name, const struct criteria *criteria)
{
    struct comparison *comparison = xcalloc(1, sizeof *comparison);

    *comparison = (struct comparison){.name = xstrdup(name),
                                      .state = COMPARISON_REMOVED,
                                      .is_gated = criteria_have_limit(criteria)};
    if (comparison->is_gated)
        doubt(comparison, criteria, DOUBT_REMOVED,
              xstrdup("it is in the baseline, but is no longer measured"));
    return comparison;
}
