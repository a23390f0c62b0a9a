/* Quiets the machine for the length of one command, then puts back exactly what it changed. */
#pragma once

#include "host/changes.h"

struct quiet_options {
    const char *cpus; /* a list, or null to choose */
    text_list memory_directories;
    bool skipped[CURE_COUNT];
};

/* Each gives the exit status. */
int quiet_run(const struct quiet_options *options, char *const *argv);
int quiet_describe(const struct quiet_options *options);
int quiet_restore(void);
