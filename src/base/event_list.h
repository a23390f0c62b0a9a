/* The syntax of `perf stat -e`: names between commas, {groups} and modifiers. */
#pragma once

#include "base/alloc.h"

struct listed_event {
    char *text;     /* as typed, with its group's modifiers */
    unsigned group; /* equal for the members of one {group}; otherwise 0 */
};

typedef VECTOR(struct listed_event) event_list;

/* A space may follow a comma. Bad syntax is fatal. */
event_list event_list_split(const char *list);
/* Where a name's modifiers start: after its last colon or slash. Null if it has none. */
const char *event_modifiers(const char *name);

/* Both allocated. The first is what reports call the event: the value of its term "name", if it has
 * one. The second turns "cpu/cycles/u" and "cycles/name=x/u" into "cycles:u", and ":u:k" into
 * ":uk"; an event with any other term stays as it is. */
char *event_label(const char *name);
char *event_without_terms(const char *name);
