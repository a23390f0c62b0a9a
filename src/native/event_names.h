/* From the names of `perf stat -e` and of libpfm4 to the kernel's attributes. */
#pragma once

#include <perfmon/pfmlib_perf_event.h>
#include <stdbool.h>
#include <stdio.h>

struct event_encoding {
    struct perf_event_attr attributes;
    bool names_mode; /* by :u, :k or :h */
    bool names_pmu;  /* so it holds for one kind of core only */
};

/* An unknown name is fatal. */
struct event_encoding event_encode(const char *name);

/* Prints the names that this machine has, one a line. */
void event_names_list(FILE *stream);
