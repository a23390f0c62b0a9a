/* The memory that holds translated code, and the way back from it to the guest's instructions. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/memory/layout.h"

/* The low half of an address is enough to name a place in the code cache. */
static inline uint8_t *cache_pointer(uint32_t low_half)
{
    return (uint8_t *)(ALIGN_DOWN(LAYOUT_CACHE, 4 * GIB) | low_half);
}

enum budget_check {
    CHECK_NONE,
    CHECK_AHEAD_OF_BRANCH,
    CHECK_AFTER_BRANCH
};

/* Describes the guest's state at any fault from `translation` up to the next site. */
struct site {
    uint32_t translation;
    int32_t lag;           /* the true count less the counter */
    uint64_t address : 48; /* the instruction that has not completed */
    uint64_t borrowed : 5; /* which register is out of place, as the architecture numbers them */
    uint64_t parked : 1;   /* the counter is out of its register */
    uint64_t check : 2;    /* enum budget_check */
    uint64_t copies : 1;   /* unchanged copies of the instructions from `address` on */
    uint64_t counts : 1;   /* begins a stretch, by adding to its executions: see instrument.h */
};

/* What a field of 32 bits in translated code depends on, besides the code around it. */
enum reference_kind {
    REFERS_TO_SLOT,  /* a distance to something that stays where it is */
    REFERS_TO_GUEST, /* an address that moves with the guest's code, below 2 GiB */
};

struct code_reference {
    uint32_t offset : 31; /* from `code_start` */
    uint32_t kind : 1;
};

struct arena {
    uint8_t *code_start, *code, *code_end;
    uint8_t *cold_start, *cold, *cold_end; /* exits, away from the code that runs */
    struct site *sites;
    size_t site_count, site_capacity;
    struct code_reference *references; /* null unless its code can be moved */
    size_t reference_count;
    size_t code_ready, cold_ready, sites_ready; /* bytes that have their pages */
};

extern struct arena shared_arena;  /* for all processes of the run */
extern struct arena private_arena; /* for this process */
extern struct arena step_arena;    /* for one instruction at a time */

void arenas_init(void);

/* A part of the shared arena, for code that can be saved and moved. Null if there is no room. It
 * lasts until `arenas_clear_shared`. */
struct arena *arena_carve(size_t bytes);
void arenas_clear_shared(void);

static inline void arena_note(struct arena *arena, const uint8_t *field, enum reference_kind kind)
{
    if (arena->references)
        arena->references[arena->reference_count++] =
            (struct code_reference){field - arena->code_start, kind};
}

/* Whether the largest superblock fits. */
bool arena_has_room(const struct arena *arena);

/* Gets the pages that are about to be written in batches, which is cheaper than a fault for each.
 */
void arena_prepare(struct arena *arena);
void arena_clear(struct arena *arena);

/* Takes this much of the arena, for the caller to fill. */
void arena_fill(struct arena *arena, size_t code_bytes, size_t cold_bytes, size_t site_count,
                size_t reference_count);

/* For contents that were made this many bytes lower in the cache, from guest code that lay that
 * many lower. False if an address no longer fits, which ruins them. */
bool arena_relocate(struct arena *arena, int32_t cache_shift, int32_t guest_shift);

/* The site in force at `translation`, or null if that is not translated code. */
const struct site *arenas_find_site(uintptr_t translation);
