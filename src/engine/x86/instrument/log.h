/* Where the log lies, such that the counter, scaled, addresses it. */
#pragma once

#include "engine/memory/layout.h"
#include "engine/probes/span.h"
#include "engine/x86/instrument/instrument.h"

#define LOG_FIRST_COUNTER (LAYOUT_WINDOW_END - INSTRUMENT_LARGEST_WINDOW)

/* Code can run past its window until it comes to a stopping point. */
#define LOG_SLOTS (8 * MIB)

#define LOG_PLANE_BYTES (PLANE_SLOTS * sizeof(uint64_t))
#define LOG_LANES_DISPLACEMENT (-3 * (int32_t)(GIB / 2))

static inline uint32_t *log_word(uint64_t counter)
{
    return (uint32_t *)(counter * sizeof(uint32_t));
}

static inline uint64_t *log_value(uint64_t counter, enum plane plane)
{
    return (uint64_t *)(counter * sizeof(uint64_t) + plane * LOG_PLANE_BYTES);
}

static inline struct lane_registers *log_lanes(uint64_t counter)
{
    return (struct lane_registers *)(LOG_FIRST_COUNTER + LOG_LANES_DISPLACEMENT) +
           (counter - LOG_FIRST_COUNTER);
}
