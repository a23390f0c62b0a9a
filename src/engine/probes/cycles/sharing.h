/* Lines that bounce between cores. Cores take turns by quanta, so a line that two of them write
 * changes hands only once a quantum. Instead each write leaves a credit on its line. Another core
 * that uses the line at the same virtual time pays for one bounce with each, no more often than a
 * line can travel.
 *
 * Writes that are followed by a locked instruction may have been under a lock, so together they
 * leave only one credit. */
#pragma once

#include <stdbool.h>

#include "engine/probes/cycles/timing.h"

enum {
    BOUNCE_LATENCY = 110 * CYCLE
};

enum sharing_effect {
    SHARING_NONE,
    SHARING_MOVES, /* another core wrote it earlier, so this one's copies are stale */
    SHARING_BOUNCES,
};

struct line_use {
    uint64_t line;
    uint64_t time, ticks; /* the core's own, and the virtual clock */
    uint32_t core;
    bool writes;
};

void sharing_init(void);
enum sharing_effect sharing_use(struct line_use use);
void sharing_note_locked(uint32_t core);
