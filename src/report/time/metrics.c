#include "report/time/metrics.h"

const struct time_metric time_metrics[TIME_METRIC_COUNT] = {
    {"time_wall_clock", "duration_time", "second", false},
    {"time_cpu", "task-clock", "second", false},
    {"time_user", "user_time", "second", false},
    {"time_system", "system_time", "second", false},
    {"memory_peak_resident", "peak-memory", "byte", false},
    {"cpu_cycles", "cycles", "count", true},
    {"instructions", "instructions", "count", true},
    {"cache_references", "cache-references", "count", true},
    {"cache_misses", "cache-misses", "count", true},
    {"branch_misses", "branch-misses", "count", true},
};
