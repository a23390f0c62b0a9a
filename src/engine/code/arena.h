/* The memory that holds translated code, and the way back from it to the guest's instructions. */
#pragma once

#include "engine/memory/layout.h"
#include "engine/x86/state/registers.h"

/* Translated code keeps these in memory. */
struct slots {
    uint64_t guest_r10, guest_r11; /* always current */
    uint64_t parked_counter;       /* while r11 holds the guest's value */
    uint64_t borrowed;
    guest_addr x87_rip, fs_base;
    uint64_t ticks_less_count; /* the time-stamp counter less the true count */
    uint64_t last_line;        /* see instrument_lines.h */
    uint32_t left_from;        /* the indirect branch that left without trying a table, or 0 */
    uint64_t to_exit, to_miss; /* the engine is beyond the reach of a direct jump */
};

#define SLOTS ((struct slots *)LAYOUT_CACHE)

enum budget_check {
    CHECK_NONE,
    CHECK_AHEAD_OF_BRANCH,
    CHECK_AFTER_BRANCH
};

/* Describes the guest's state at any fault from `host` up to the next site. */
struct site {
    uint32_t host;
    int32_t lag;           /* the true count less r11 */
    uint64_t rip : 48;     /* the instruction that has not completed */
    uint64_t borrowed : 5; /* the register that is in SLOTS->borrowed, or REG_COUNT */
    uint64_t parked : 1;
    uint64_t check : 2;  /* enum budget_check */
    uint64_t copies : 1; /* unchanged copies of the instructions from `rip` on */
    uint64_t counts : 1; /* begins a stretch, by adding to its executions: see instrument.h */
};

struct arena {
    uint8_t *code_start, *code, *code_end;
    uint8_t *cold_start, *cold, *cold_end; /* exits, away from the code that runs */
    struct site *sites;
    size_t site_count, site_capacity;
    size_t code_ready, cold_ready, sites_ready; /* bytes that have their pages */
    size_t huge_bytes;
};

extern struct arena shared_arena;  /* for all processes of the run */
extern struct arena private_arena; /* for this process */
extern struct arena step_arena;    /* for one instruction at a time */

void cache_init(void);

/* Whether the largest superblock fits. */
bool arena_has_room(const struct arena *arena);

/* Gets the pages that are about to be written in batches, which is cheaper than a fault for each.
 */
void arena_prepare(struct arena *arena);
void arena_clear(struct arena *arena);

/* Takes this much of the arena, for the caller to fill. */
void arena_fill(struct arena *arena, size_t code_bytes, size_t cold_bytes, size_t site_count);

/* The site in force at `host`, or null if that is not translated code. */
const struct site *cache_find_site(uintptr_t host);
