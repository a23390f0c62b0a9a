/* The kernel's access to hardware counters, and why it may be refused. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define HOST_PMUS "/sys/bus/event_source/devices"
#define HOST_PERF_PARANOID "/proc/sys/kernel/perf_event_paranoid"

struct perf_event_attr;

/* perf_event_open, for one process on any CPU. */
int pmu_open(struct perf_event_attr *attributes, pid_t pid, int group_fd);

/* 0 if this process could count the event; otherwise the error. */
int pmu_probe(const struct perf_event_attr *attributes);

/* Whether the kernel has a driver for the cores' counters. */
bool pmu_is_present(void);

enum {
    PMU_MAX_CORE_KINDS = 3
};

/* A hybrid CPU has a PMU for each kind of core, the fastest first. Any other CPU has a count of 0.
 */
struct core_kinds {
    int count;
    uint32_t types[PMU_MAX_CORE_KINDS];
};

struct core_kinds pmu_core_kinds(void);

struct pmu_refusal {
    char reason[128];
    const char *cure;
};

/* Why `pmu_open` failed with `error`. */
struct pmu_refusal pmu_explain(int error, bool counts_kernel);
