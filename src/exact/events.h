/* The events that an exact run can count, by perf's names. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "base/alloc.h"
#include "protocol/engine.h"

struct exact_event {
    char *name;     /* as typed, with its modifiers */
    bool supported; /* false for what only hardware or the kernel can count */
    bool simulated;
    enum counter counter;
};

typedef VECTOR(struct exact_event) exact_events;

/* Adds a list in the syntax of `perf stat -e`. An unknown name is fatal. */
void exact_events_add(exact_events *events, const char *list);

/* Prints the names of the supported events, with what each counts. */
void exact_events_describe(FILE *stream);
