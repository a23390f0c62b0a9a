#include "engine/probes/cycles/sharing.h"

#include "base/macros.h"
#include "engine/memory/shared.h"

enum {
    TABLE_BITS = 16,
    HOLD_TIME = 60 * CYCLE, /* for which a core keeps a line that it has got */
    TICKS_SHIFT = 20,
    LASTING = 48, /* in such units: credits that are older are of another phase of the program */
};

static RUN_SHARED struct shared_line {
    uint64_t line;
    uint64_t next_time; /* of its present core: before this, nothing counts again */
    uint32_t earned, owed, when;
    uint16_t core;
    bool earned_by_reads, owed_for_reads; /* which cost only a writer anything */
} * lines;

void sharing_init(void)
{
    lines = shared_alloc(sizeof *lines << TABLE_BITS);
}

bool sharing_bounces(uint64_t line, uint32_t core, bool writes, uint64_t time, uint64_t ticks)
{
    struct shared_line *entry = &lines[line * 0x9e3779b97f4a7c15ULL >> (64 - TABLE_BITS)];
    uint32_t now = ticks >> TICKS_SHIFT;

    if (entry->line != line) {
        if (writes)
            *entry = (struct shared_line){line, time + HOLD_TIME, .earned = 1, .when = now,
                                          .core = core};
        return false;
    }
    if (entry->core != core)
        *entry = (struct shared_line){
            line, .owed = now - entry->when > LASTING ? MIN(entry->earned, 1) : entry->earned,
            .core = core, .earned_by_reads = true, .owed_for_reads = entry->earned_by_reads};
    if (time < entry->next_time)
        return false;

    bool bounces = entry->owed && (writes || !entry->owed_for_reads);

    if (!bounces && !writes)
        return false;
    entry->earned = (now - entry->when > LASTING ? 0 : entry->earned) + 1;
    entry->earned_by_reads &= !writes;
    entry->owed -= bounces;
    entry->when = now;
    entry->next_time = time + HOLD_TIME + (bounces ? BOUNCE_LATENCY : 0);
    return bounces;
}
