/* The events that every native result starts with, in this order. Those asked for with -e follow.
 */
#pragma once

enum native_event {
    NATIVE_WALL_TIME,   /* "duration_time" */
    NATIVE_TASK_CLOCK,  /* "task-clock" */
    NATIVE_USER_TIME,   /* "user_time" */
    NATIVE_SYSTEM_TIME, /* "system_time" */
    NATIVE_PEAK_MEMORY, /* "peak-memory" */
    NATIVE_PAGE_FAULTS,
    NATIVE_MAJOR_FAULTS,
    NATIVE_CONTEXT_SWITCHES,
    NATIVE_EVENT_COUNT,
};

/* A setting named "parameter:VAR" holds the value that `steady time -P` or `-L` gave to VAR. */
#define PARAMETER_PREFIX "parameter:"
