/* What `steady doctor` found out about a machine. */
#pragma once

#include "base/alloc.h"

enum finding_state {
    FINDING_QUIET,
    FINDING_NOISY,
    FINDING_UNKNOWN, /* the machine does not show it */
};

struct finding {
    const char *topic; /* a stable name for scripts */
    enum finding_state state;
    char *found;
    const char *cost; /* this and the cure are null unless it is noisy */
    char *cure;
};

/* The times of one short, fixed loop, run many times. */
struct noise {
    size_t samples;
    double median_ns, mad_ns, slow_ns; /* the last is the 99th percentile */
};

struct findings {
    VECTOR(struct finding) list;
    struct noise noise;
};
