/* What translated code keeps in memory, at the start of the code cache. */
#pragma once

#include "engine/memory/guest.h"
#include "engine/memory/layout.h"

struct slots {
    uint64_t guest_r10, guest_r11; /* always current */
    uint64_t parked_counter;       /* while r11 holds the guest's value */
    uint64_t borrowed;
    guest_addr x87_rip, fs_base, gs_base;
    uint64_t ticks_less_count; /* the time-stamp counter less the true count */
    uint64_t last_reading, stops_for_clock, core;
    uint64_t last_line;                 /* see instrument/lines.h */
    uint64_t copied_bytes, copy_rounds; /* see instrument/copies.h */
    uint32_t copy_width;
    uint32_t left_from; /* the indirect branch that left without trying a table, or 0 */
    uint64_t to_exit, to_miss, to_estimates; /* the engine is beyond the reach of a direct jump */
};

#define SLOTS ((struct slots *)LAYOUT_CACHE)
