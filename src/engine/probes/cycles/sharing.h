/* Lines that bounce between cores. Cores take turns by quanta and are sampled at different moments,
 * so no bounce is ever seen. Instead each write leaves a credit on its line, and another core that
 * uses the line pays for one bounce with each, no more often than a line can travel. */
#pragma once

#include <stdbool.h>

#include "engine/probes/cycles/timing.h"

enum {
    BOUNCE_LATENCY = 110 * CYCLE
};

void sharing_init(void);

/* `time` is the core's own; `ticks` is the virtual clock. Gives whether the access has to fetch the
 * line. */
bool sharing_bounces(uint64_t line, uint32_t core, bool writes, uint64_t time, uint64_t ticks);
