/* The events of -e, counted by perf_event_open over a command and its children, from its `execve`.
 *
 * Each event is tried once at the start. One that the machine refuses stays in the result as not
 * supported, with a caveat that gives the reason and the cure. */
#pragma once

#include <sys/types.h>

#include "result/result.h"

struct counters;

/* Adds the events of `list` to `result`, which must outlive the counters. An event that the result
 * has already keeps its place, and its counter, where it works, replaces the value. */
struct counters *counters_create(const char *list, struct result *result);
void counters_free(struct counters *counters);

/* `pid` has not yet executed the command. */
void counters_attach(struct counters *counters, pid_t pid);

/* Closes what is attached. If `run` is not null, it gets the values first. */
void counters_collect(struct counters *counters, struct result_run *run);
