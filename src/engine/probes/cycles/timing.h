/* An instruction as the processor model sees it. Time is in parts of a cycle. */
#pragma once

#include <stdint.h>

enum {
    CYCLE = 36,
    ISSUE_SLOT = 8, /* so four and a half a cycle: between the usual widths */

    /* The architecture numbers the rest. The first is never written, and the second never read. */
    REGISTER_NONE = 0,
    REGISTER_SINK = 1,
    TIMED_REGISTERS = 64,
    MOST_SOURCES = 4,
    MOST_TARGETS = 3,
};

/* Simple integer work has as many units as there are slots, and needs none here. */
enum execution_unit {
    UNIT_NONE,
    UNIT_SHIFT,
    UNIT_MULTIPLY,
    UNIT_DIVIDE,
    UNIT_VECTOR,
    UNIT_FLOAT,
    UNIT_SHUFFLE,
    UNIT_COUNT,
};

enum timing_flag {
    TIMING_LOCKS = 1 << 0,  /* waits for earlier loads and stores, and holds up later ones */
    TIMING_DRAINS = 1 << 1, /* likewise for all instructions */
    TIMING_COPIES = 1 << 2, /* repeats a move or a store */
};

struct op_timing {
    uint8_t sources[MOST_SOURCES], bases[2], targets[MOST_TARGETS];
    uint8_t unit, issue_time, flags;
    uint16_t latency, occupancy; /* of its unit */
    uint32_t id;                 /* see `timed_id`; 0 until it is needed */
    uint64_t profiled;           /* the time that it has taken, weighted */
};
