/* Where things lie in every host process. The guest's part belongs to the model: moving it moves
 * addresses that programs see.
 *
 * With the usual stack limit, the kernel puts a PIE engine, its heap and its libraries above 85
 * TiB. Below that:
 *
 *     0 to 1 TiB      the guest, but for the code cache in the last GiB; the tables cover this
 *     1.25 TiB        the budget window, with room for the probes' buffers at multiples of that
 *     14 to 42 TiB    the guest's huge reservations; their table entries are no valid addresses
 *     48 to 57 TiB    the table of jumps for the second form of code
 *     65 to 79 TiB    the tables of returns and jumps */
#pragma once

#include "base/macros.h"

#define LAYOUT_LOWEST 0x10000ULL
#define LAYOUT_PROGRAM 0x10000000ULL /* for a position-independent one */

/* Code is faster below 2 GiB, where an address fits in an instruction. */
#define LAYOUT_LARGE_CODE 0x20000000ULL
#define LAYOUT_SMALL_CODE 0x60000000ULL
#define LAYOUT_CODE_END 0x7fff0000ULL

/* Below a TiB, so that five bytes hold an address in it. */
#define LAYOUT_CACHE (TIB - GIB)
/* The probes' counters, which translated code must reach. They are reserved in every run, or probes
 * would change which fixed mappings succeed. */
#define LAYOUT_EXECUTIONS (LAYOUT_CACHE + 768 * MIB)

#define LAYOUT_HEAP (64 * GIB)      /* leaves the JVM its compressed pointers */
#define LAYOUT_MAPPINGS (128 * GIB) /* filled downwards from the end */
#define LAYOUT_MAPPINGS_END (640 * GIB)
#define LAYOUT_STACK (704 * GIB) /* just below Go's arenas */
#define LAYOUT_LOW_END TIB

#define LAYOUT_WINDOW_END (TIB + TIB / 4)

#define LAYOUT_HUGE (14 * TIB)
#define LAYOUT_HUGE_END (42 * TIB)

#define LAYOUT_SECOND_TABLE (48 * TIB)
#define LAYOUT_TABLE (70 * TIB)

#define LAYOUT_USER_END 0x7ffffffff000ULL
