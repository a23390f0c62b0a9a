#include "compare/harness_criteria.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

/* How far a relink, or the sampling of the model, can move a forecast. */
#define FORECAST_MARGIN 0.03
/* One seed has no interval, and its samples may fall on a start or a collection. */
#define ONE_SEED_MARGIN 0.10

bool harness_rows_have_event(const char *name)
{
    return strcmp(name, FORECAST_EVENT) == 0 || strcmp(name, INSTRUCTION_TIME_EVENT) == 0 ||
           strcmp(name, ALLOCATIONS_EVENT) == 0;
}

struct criteria harness_criteria_copy(const struct criteria *criteria)
{
    struct criteria copy = *criteria;

    memset(&copy.events, 0, sizeof copy.events);
    memset(&copy.limits, 0, sizeof copy.limits);
    for (size_t i = 0; i < criteria->events.count; i++)
        VECTOR_PUSH(&copy.events, criteria->events.items[i]);
    for (size_t i = 0; i < criteria->limits.count; i++)
        VECTOR_PUSH(&copy.limits, criteria->limits.items[i]);
    return copy;
}

/* The rows share their entry's part of the false alarms. */
struct criteria harness_criteria(const struct plan *plan, const struct result *result,
                                 size_t row_count)
{
    struct criteria criteria = harness_criteria_copy(&plan->criteria);

    criteria.events.count = 0;
    for (size_t i = 0; i < result->events.count; i++)
        VECTOR_PUSH(&criteria.events, result->events.items[i].name);
    criteria.chances =
        MAX(criteria.chances * row_count * result->events.count / plan->criteria.events.count, 1);
    return criteria;
}

void harness_criteria_free(struct criteria *criteria)
{
    free(criteria->events.items);
    free(criteria->limits.items);
}

static const struct event_change *find_change(const struct comparison *comparison, const char *name)
{
    for (size_t i = 0; i < comparison->changes.count; i++)
        if (strcmp(comparison->changes.items[i].event->name, name) == 0)
            return &comparison->changes.items[i];
    return NULL;
}

/* A limit that the user set for the event by name stays. */
static void set_limit(struct criteria *criteria, const char *event, double limit)
{
    for (size_t i = 0; i < criteria->limits.count; i++)
        if (strcmp(criteria->limits.items[i].event, event) == 0)
            return;
    VECTOR_PUSH(&criteria->limits, (struct event_limit){(char *)event, limit});
}

/* The forecast's noise would ask for every seed there is. If it matters later, the verdict is
 * unclear, never a pass. */
void harness_criteria_for_baseline(struct criteria *criteria, const struct result *result)
{
    if (result_find_event(result, INSTRUCTION_TIME_EVENT) >= 0)
        set_limit(criteria, FORECAST_EVENT, INFINITY);
}

/* Within its margin the forecast has no say. Beyond it, a loss fails, and a sure gain outweighs
 * more instructions. */
void harness_criteria_weigh(struct criteria *criteria, struct comparison *comparison)
{
    const struct result *result = &comparison->sides[SIDE_B].result;

    if (isnan(criteria->limit) || comparison->failure ||
        result_find_event(result, INSTRUCTION_TIME_EVENT) < 0)
        return;
    judge_changes(comparison, criteria);

    const struct event_change *forecast = find_change(comparison, FORECAST_EVENT);
    const struct event_change *sharp = find_change(comparison, INSTRUCTION_TIME_EVENT);

    if (!forecast || !sharp)
        return;

    struct change_estimate estimate = forecast->estimate;
    double margin = forecast->samples[SIDE_B].count > 1 ? FORECAST_MARGIN : ONE_SEED_MARGIN;
    double limit = fmax(criteria->limit, margin);
    bool is_loss = sharp->over_limit ? estimate.interval.low > limit : estimate.change > limit;
    bool is_gain = estimate.interval.high < -margin;

    set_limit(criteria, FORECAST_EVENT, is_loss || is_gain ? limit : INFINITY);
    if (is_gain)
        set_limit(criteria, INSTRUCTION_TIME_EVENT, INFINITY);
}
