#include "compare/arbiter.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "protocol/engine.h"

/* Any change of code moves modelled time a little, whatever the seed, so its interval is taken to
 * be so much wider before it contradicts the count. */
#define RELINK_NOISE 0.01

/* A few pages or lines that fall differently. This is the margin of a very short run. */
#define LUCKY_CYCLES 10000.0

/* One seed has no interval, and a short benchmark's samples may fall on a start or a collection. */
#define ONE_SEED_HARNESS_MARGIN 0.10

bool event_is_modelled_time(const struct result_event *event)
{
    return (event->simulated && strcmp(event->name, "cycles") == 0) ||
           ((event->simulated || event->is_metric) && strcmp(event->name, "duration_time") == 0);
}

int arbiter_find_time(const struct result *result)
{
    int time = result_find_event(result, "duration_time");

    if (time < 0 || !event_is_modelled_time(&result->events.items[time]))
        time = result_find_event(result, "cycles");
    return time >= 0 && event_is_modelled_time(&result->events.items[time]) ? time : -1;
}

static struct event_change *find_judged(const struct comparison *comparison, const char *name)
{
    for (size_t i = 0; i < comparison->changes.count; i++)
        if (comparison->changes.items[i].verdict &&
            strcmp(comparison->changes.items[i].event->name, name) == 0)
            return &comparison->changes.items[i];
    return NULL;
}

static double in_cycles(const struct event_change *time, enum side side)
{
    return time->typical[side] * (*time->event->unit ? ENGINE_TICKS_PER_NS : 1);
}

static double margin_of(const struct event_change *time)
{
    if (time->event->is_metric)
        return time->samples[SIDE_B].count > 1 ? TIME_MARGIN : ONE_SEED_HARNESS_MARGIN;
    return fmax(TIME_MARGIN, LUCKY_CYCLES / in_cycles(time, SIDE_A));
}

static void overrule(struct event_change *change, const struct criteria *criteria)
{
    if (criteria_name_limit(criteria, change->event->name))
        return;
    change->is_overruled = true;
    change->over_limit = change->is_undecided = change->beats_limit = false;
}

static bool all_pairs_moved(const struct event_change *time, double direction, double margin)
{
    const double *a = time->samples[SIDE_A].values, *b = time->samples[SIDE_B].values;
    bool have_moved = time->seeds;

    for (size_t i = 0; have_moved && i < time->samples[SIDE_B].count; i++)
        have_moved = direction * (b[i] / a[i] - 1) > margin;
    return have_moved;
}

static bool median_passes_all(const struct event_change *time, double direction, double margin)
{
    const struct series *a = &time->samples[SIDE_A], *b = &time->samples[SIDE_B];
    double median = stats_median(b->values, b->count);
    bool passes = true;

    for (size_t i = 0; passes && i < a->count; i++)
        passes = direction * (median / a->values[i] - 1) > margin;
    return passes;
}

/* A harness's forecast rests on few windows, and under a JIT it has several modes, up to twice
 * apart. A mean of a few seeds then strays far, and an interval can miss a mode. So a move of the
 * mean is heeded only if the seeds themselves show it. */
static bool is_borne_out(const struct comparison *comparison, const struct event_change *time)
{
    double direction = copysign(1, time->estimate.change), margin = margin_of(time);

    if (time->samples[SIDE_B].count == 1 &&
        result_find_fact(&comparison->sides[SIDE_B].result.settings, JIT_SETTING))
        return false;
    return all_pairs_moved(time, direction, margin) || median_passes_all(time, direction, margin);
}

static bool may_be_luck(const struct comparison *comparison, const struct event_change *time)
{
    return time->event->is_metric && !is_borne_out(comparison, time);
}

/* A harness's forecast is wide, so it raises a doubt only if it is likelier to be beyond the margin
 * than not. */
static void hold_to_margin(const struct comparison *comparison, struct event_change *time)
{
    double margin = margin_of(time);
    struct interval interval = time->event->is_metric
                                   ? (struct interval){time->estimate.change, time->estimate.change}
                                   : time->estimate.interval;

    time->verdict =
        interval.low >= -margin && interval.high <= margin ? VERDICT_SAME : VERDICT_UNCLEAR;
    time->over_limit = time->beats_limit = false;
    time->is_undecided = !isnan(time->limit) && !(interval.high <= fmax(time->limit, margin)) &&
                         !may_be_luck(comparison, time);
}

static bool contradicts(const struct event_change *time, const struct event_change *count)
{
    if (time->event->is_metric && time->samples[SIDE_B].count == 1)
        return false;
    return count->verdict == VERDICT_SLOWER
               ? time->estimate.interval.high < -RELINK_NOISE
               : count->verdict == VERDICT_FASTER && time->estimate.interval.low > RELINK_NOISE;
}

void arbiter_weigh(struct comparison *comparison, const struct criteria *criteria)
{
    const struct result *result = &comparison->sides[SIDE_B].result;
    int event = criteria->hears_time ? arbiter_find_time(result) : -1;
    struct event_change *time =
        event < 0 ? NULL : find_judged(comparison, result->events.items[event].name);
    struct event_change *count =
        find_judged(comparison, "instructions") ?: find_judged(comparison, INSTRUCTION_TIME_EVENT);
    struct hearing *hearing = &comparison->hearing;

    if (!time || !count)
        return;
    *hearing = (struct hearing){HEARD_COUNT, count - comparison->changes.items,
                                time - comparison->changes.items, margin_of(time)};

    /* One seed's forecast excuses no added work. An interval from several pairs stands alone. */
    bool is_weak =
        time->samples[SIDE_B].count == 1
            ? may_be_luck(comparison, time) || (time->event->is_metric && count->over_limit)
            : may_be_luck(comparison, time) && !time->seeds;

    /* A time that seems above the limit too, but is not sure to be, cannot undo the count's proof.
     */
    bool only_concurs =
        count->over_limit && time->is_undecided && time->estimate.change > time->limit;

    if (!is_weak && !only_concurs && change_has_direction(time) &&
        fabs(time->estimate.change) > hearing->margin) {
        hearing->outcome = count->over_limit && criteria->is_strict ? HEARD_COUNT : HEARD_TIME;
        if (!criteria->is_strict)
            overrule(count, criteria);
        return;
    }

    bool time_may_exceed = time->over_limit || time->is_undecided;

    if (!criteria_name_limit(criteria, time->event->name))
        hold_to_margin(comparison, time);
    if (!contradicts(time, count) || criteria->is_strict ||
        criteria_name_limit(criteria, count->event->name))
        return;
    hearing->outcome = HEARD_CONFLICT;
    count->verdict = VERDICT_UNCLEAR;
    count->is_undecided |= count->over_limit || time_may_exceed;
    count->over_limit = count->beats_limit = false;
}

bool arbiter_time_is_settled(const struct comparison *comparison)
{
    const struct hearing *hearing = &comparison->hearing;
    const struct event_change *time = &comparison->changes.items[hearing->time];
    struct interval interval = time->estimate.interval;

    /* A suite asks only whether the limit holds, and not by how much it fails. */
    if (comparison->name && time->over_limit && interval.low > hearing->margin)
        return true;
    if (time->verdict == VERDICT_SAME ||
        (hearing->outcome != HEARD_TIME && may_be_luck(comparison, time)) ||
        (comparison->changes.items[hearing->count].over_limit && interval.low > -hearing->margin))
        return true;
    return !time->is_undecided && (interval.high - interval.low) / 2 <=
                                      fmax(hearing->margin, fabs(time->estimate.change) / 4);
}

/* The part that moved most in the direction of the time, and by what share of A's cycles. */
static enum cycle_part leading_part(const struct comparison *comparison, double *share)
{
    const struct result_run *a = comparison->sides[SIDE_A].result.runs.items;
    const struct result_run *b = comparison->sides[SIDE_B].result.runs.items;
    double direction = comparison->changes.items[comparison->hearing.time].estimate.change;
    enum cycle_part leading = 0;

    *share = 0;
    for (enum cycle_part part = 0; part < CYCLE_PART_COUNT; part++) {
        double moved = ((double)b->cycle_parts[part] - (double)a->cycle_parts[part]) /
                       (double)result_run_cycles(a);

        if (moved * direction > *share * direction) {
            *share = moved;
            leading = part;
        }
    }
    return leading;
}

bool arbiter_blames_sharing(const struct comparison *comparison)
{
    double share = 0;

    return comparison->hearing.outcome == HEARD_TIME &&
           leading_part(comparison, &share) == CYCLES_SHARING;
}

/* What accounts for the change of time, allocated; or null if a side has no breakdown. */
static char *find_cause(const struct comparison *comparison, const struct event_change *time)
{
    double before = (double)result_run_cycles(comparison->sides[SIDE_A].result.runs.items);
    double after = (double)result_run_cycles(comparison->sides[SIDE_B].result.runs.items),
           share = 0;

    if (!before || !after)
        return NULL;
    if (log(after / before) / log1p(time->estimate.change) < 0.5)
        return xasprintf(
            "waiting, or how much runs side by side: %.2f cores were busy, and now %.2f",
            before / in_cycles(time, SIDE_A), after / in_cycles(time, SIDE_B));

    const char *label = cycle_part_label(leading_part(comparison, &share));

    return xasprintf("%s (%+.1f%% of all cycles)", label, share * 100);
}

static char *reason_for_time(const struct comparison *comparison)
{
    const struct hearing *hearing = &comparison->hearing;
    const struct event_change *time = &comparison->changes.items[hearing->time];
    double counted = comparison->changes.items[hearing->count].estimate.change;
    char *cause = find_cause(comparison, time);
    bool disagrees = counted / time->estimate.change < 0.25;
    char *reason = xasprintf("modelled time decides, as it moved beyond its margin of %.2g%%%s%s%s",
                             hearing->margin * 100,
                             disagrees ? "; the count of instructions does not show that" : "",
                             cause ? ". The main cause is " : "", cause ?: "");

    free(cause);
    return reason;
}

void arbiter_give_reason(struct comparison *comparison)
{
    const struct hearing *hearing = &comparison->hearing;

    if (!hearing->outcome)
        return;

    enum verdict verdict = comparison->changes.items[hearing_decider(hearing)].verdict;

    if (verdict == VERDICT_MOVED || verdict == VERDICT_CHANGED)
        return;
    if (hearing->outcome == HEARD_TIME)
        comparison->reason = reason_for_time(comparison);
    else if (hearing->outcome == HEARD_CONFLICT)
        comparison->reason = xasprintf("instructions and modelled time point opposite ways, and "
                                       "time is within its margin of %.2g%%; --native can tell",
                                       hearing->margin * 100);
    else if (comparison->is_strict)
        comparison->reason = xstrdup("instructions decide, as the check is strict");
    else
        comparison->reason =
            xasprintf("instructions decide, as modelled time %s its margin of %.2g%%",
                      comparison->changes.items[hearing->time].verdict == VERDICT_SAME
                          ? "is within"
                          : "is not shown to be beyond",
                      hearing->margin * 100);
}
