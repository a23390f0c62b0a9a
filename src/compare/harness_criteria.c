#include "compare/harness_criteria.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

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
