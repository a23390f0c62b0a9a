/* The criteria of a verdict, as users type them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/parse.h"
#include "compare/judge.h"

bool criteria_have_limit(const struct criteria *criteria)
{
    return !isnan(criteria->limit) || criteria->limits.count || criteria->is_strict;
}

const struct event_limit *criteria_name_limit(const struct criteria *criteria, const char *event)
{
    for (size_t i = criteria->limits.count; i-- > 0;)
        if (strcmp(criteria->limits.items[i].event, event) == 0)
            return &criteria->limits.items[i];
    return NULL;
}

/* A limit for all events replaces those that came before it. */
void criteria_set_limit(const struct option_use *use)
{
    struct criteria *criteria = use->target;
    const char *equals = strrchr(use->value, '=');
    double limit = option_percent(use->name, equals ? equals + 1 : use->value) / 100;

    if (equals) {
        VECTOR_PUSH(
            &criteria->limits,
            (struct event_limit){xasprintf("%.*s", (int)(equals - use->value), use->value), limit});
    } else {
        criteria->limit = limit;
        criteria->limits.count = 0;
    }
}

void criteria_allow(const struct option_use *use)
{
    struct criteria *criteria = use->target;
    char *list = xstrdup(use->value), *position = NULL;

    for (char *name = strtok_r(list, ", ", &position); name; name = strtok_r(NULL, ", ", &position))
        criteria->allowed |= 1U << option_choice(use->name, name, doubt_names);
    free(list);
}
