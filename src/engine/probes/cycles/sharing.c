#include "engine/probes/cycles/sharing.h"

#include "base/macros.h"
#include "engine/memory/shared.h"
#include "protocol/engine.h"

enum {
    TABLE_BITS = 16,
    HOLD_TIME = 60 * CYCLE, /* for which a core keeps a line that it has got */

    /* Of two quanta that overlap, the first to run cannot see that. So a line counts as contended
     * for so many changes of hands after it was seen to be. */
    CONTENDED_HANDS = 3,
};

/* What one core has done to a line since it took it over. */
struct tenure {
    uint64_t first_ticks, last_ticks;
    uint32_t credits;
    bool has_written; /* reads cost only a writer anything */
};

static RUN_SHARED struct shared_line {
    uint64_t line;
    uint64_t next_time; /* of its present core: before this, nothing counts again */
    struct tenure present, last;
    uint32_t open_credits, lock_count; /* since that core's last locked instruction */
    uint16_t core, contended_hands;
} * lines;
static RUN_SHARED uint32_t lock_counts[ENGINE_MAX_CORES];

void sharing_init(void)
{
    lines = shared_alloc(sizeof *lines << TABLE_BITS);
}

void sharing_note_locked(uint32_t core)
{
    lock_counts[core]++;
}

static void close_credits_if_locked(struct shared_line *entry)
{
    if (entry->lock_count == lock_counts[entry->core])
        return;
    entry->present.credits += entry->open_credits > 0;
    entry->open_credits = 0;
    entry->lock_count = lock_counts[entry->core];
}

static void earn(struct shared_line *entry, struct line_use use, uint64_t delay)
{
    close_credits_if_locked(entry);
    entry->open_credits++;
    entry->present.last_ticks = use.ticks;
    entry->present.has_written |= use.writes;
    entry->next_time = use.time + HOLD_TIME + delay;
}

static void change_hands(struct shared_line *entry, struct line_use use)
{
    close_credits_if_locked(entry);
    entry->present.credits += entry->open_credits;
    *entry = (struct shared_line){
        .line = use.line,
        .present.first_ticks = use.ticks,
        .last = entry->present,
        .core = use.core,
        .contended_hands = entry->contended_hands - (entry->contended_hands > 0),
    };
}

enum sharing_effect sharing_use(struct line_use use)
{
    struct shared_line *entry = &lines[use.line * 0x9e3779b97f4a7c15ULL >> (64 - TABLE_BITS)];
    enum sharing_effect effect = SHARING_NONE;

    if (entry->line != use.line) {
        if (!use.writes)
            return SHARING_NONE;
        *entry = (struct shared_line){use.line, .present.first_ticks = use.ticks, .core = use.core};
    } else if (entry->core != use.core) {
        change_hands(entry, use);
        effect = entry->last.has_written ? SHARING_MOVES : SHARING_NONE;
    }
    if (use.time < entry->next_time) {
        entry->present.has_written |= use.writes;
        return SHARING_NONE;
    }
    if (entry->last.credits && (use.writes || entry->last.has_written)) {
        if (entry->last.first_ticks <= use.ticks && use.ticks <= entry->last.last_ticks)
            entry->contended_hands = CONTENDED_HANDS;
        if (entry->contended_hands) {
            entry->last.credits--;
            earn(entry, use, BOUNCE_LATENCY);
            return SHARING_BOUNCES;
        }
    }
    if (use.writes)
        earn(entry, use, 0);
    return effect;
}
