/* What an event of `perf_event_open` counts, and a thread's total of it. */
#pragma once

#include <linux/perf_event.h>

#include "engine/task/process.h"

enum perf_source {
    PERF_SOURCE_UNKNOWN,
    PERF_SOURCE_NOTHING, /* it never happens on the virtual machine */
    PERF_SOURCE_INSTRUCTIONS,
    PERF_SOURCE_USER_CYCLES,
    PERF_SOURCE_KERNEL_CYCLES,
    PERF_SOURCE_CYCLES,
    PERF_SOURCE_TASK_CLOCK,
    PERF_SOURCE_SWITCHES,
};

enum perf_source perf_source_of(const struct perf_event_attr *attributes);
uint64_t perf_source_total(enum perf_source source, const struct thread *thread);
