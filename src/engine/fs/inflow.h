/* The data that comes into the run through a pipe from outside.
 *
 * Several runs can share one pipe through a recording. A run reads that first, and takes from the
 * pipe only what it needs beyond it. So what no run reads stays in the pipe, for whoever comes
 * next. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct inflow {
    int host_fd;
    int recording_fd; /* 0 for none */
    int64_t position; /* in the recording */
    bool is_silent;   /* it has outlasted the run's patience */
};

/* Holds up the whole run until data or the end comes, so that the pipe's pace cannot show. Unless
 * the run has nothing else to do, it gives up after a while, and then returns false. */
bool inflow_await(struct inflow *inflow, bool may_wait_for_ever);

/* Returns a count, 0 at the end, or a negative errno. -EAGAIN means that another run was first. */
long inflow_read(struct inflow *inflow, void *buffer, size_t size);
