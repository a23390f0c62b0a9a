/* What the front end says to its helpers.
 *
 * It starts `steady-launcher FD PROGRAM ARGV...` with the command's environment and streams, and
 * sends a request on the socket FD. If asked, the command's process then sends its pid and waits
 * for one byte, so that counters can be attached. The report comes last. SIGTERM stops the run. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* Ten decimal digits: bytes to move the break by, times 1000, plus pages to move mappings by. */
#define HEAP_OFFSET_VARIABLE "STEADY_HEAP_OFFSET"

enum {
    HEAP_OFFSET_SCALE = 1000,
    LAYOUT_PAGE_BYTES = 4096,
};

struct launch_request {
    int64_t timeout_ns; /* 0 for none */
    cpu_set_t cpus;     /* empty for any */
    bool fixed_addresses;
    bool awaits_counters;
};

enum launch_end {
    LAUNCH_EXITED,
    LAUNCH_TIMED_OUT,
    LAUNCH_INTERRUPTED,
    LAUNCH_CANNOT_PIN,
    LAUNCH_CANNOT_FORK, /* for this and the next, see `error` */
    LAUNCH_CANNOT_EXECUTE,
};

/* Of the command and all its descendants that ended before it did. */
struct launch_usage {
    int64_t wall_ns, user_ns, system_ns;
    int64_t peak_bytes, faults, major_faults, switches;
};

struct launch_report {
    enum launch_end end;
    int error, wait_status;
    int personality_error; /* not fatal */
    bool left_running;
    struct launch_usage usage;
};
