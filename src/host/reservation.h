/* Keeps some CPUs for one command, by a cpuset of either cgroup version. */
#pragma once

#include <sched.h>

#include "host/changes.h"

struct reservation {
    cpu_set_t cpus;        /* for the command; empty on a machine too small to spare any */
    cpu_set_t siblings;    /* the other threads of their cores */
    cpu_set_t others;      /* all remaining CPUs that are online */
    const char *task_file; /* once the cpuset is made: a process joins it by writing its id here */
};

/* `wanted` is the list from --cpus, or null. A bad list is fatal. */
struct reservation reservation_choose(const char *wanted);

void reservation_isolate(struct changes *changes, struct reservation *reservation);
void reservation_take_siblings_offline(struct changes *changes, struct reservation *reservation);
