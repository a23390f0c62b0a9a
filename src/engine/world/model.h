/* The constants of the virtual machine. Changing one that moves counts raises ENGINE_MODEL. */
#pragma once

#include "base/macros.h"

/* Time. An instruction takes one tick, which is also one step of the time-stamp counter. */
#define MODEL_TICKS_PER_NS 2
#define MODEL_SYSCALL_TICKS 500
#define MODEL_PAUSE_TICKS 100
#define MODEL_UPTIME_S 1000 /* CLOCK_MONOTONIC when a run starts */

/* Scheduling. A slice is the least plus a seeded part of the spread. */
#define MODEL_SLICE_TICKS 1500000
#define MODEL_SLICE_SPREAD_TICKS 500000
#define MODEL_SIGNAL_DELAY_INSTRUCTIONS 32 /* at most, for a signal that finds a thread computing  \
                                            */
#define MODEL_IDLE_JUMP_LIMIT 200000       /* with no progress between them: a hung run */

/* Memory. */
#define MODEL_MEMORY_BYTES (16 * GIB)
#define MODEL_FREE_MEMORY_BYTES (12 * GIB)
#define MODEL_CACHE_LINE_BYTES 64

/* Processes and signals. */
#define MODEL_FIRST_PID 1000
#define MODEL_STACK_BYTES (8 * MIB)

/* Files. */

/* Channels. */
