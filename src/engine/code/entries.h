/* The places at which translated code can be entered, by guest address. */
#pragma once

#include "engine/code/arena.h"

struct entry {
    uint32_t offset; /* in the unit */
    uint32_t translation;
    int32_t lag; /* the true count less the counter, on entering */
    uint8_t
        call_bytes;    /* of the paired call whose landing lies just ahead of `translation`, or 0 */
    bool has_prologue; /* likewise for a paired call's prologue */
    bool in_jumps, in_returns; /* the tables may lead to a translation of this address */
};

struct entries {
    struct entry *slots;
    uint32_t count, capacity;
    bool shared;
    guest_addr start;
    size_t span;      /* the unit's size */
    uint8_t *present; /* by offset: most look-ups find nothing, and this bit saves their misses */
};

static inline uint8_t *entry_code(const struct entry *entry)
{
    return cache_pointer(entry->translation);
}

struct entries entries_for(guest_addr start, size_t span, bool shared);

/* Where the search for an offset starts. */
static inline struct entry *entries_home(const struct entries *entries, uint32_t offset)
{
    return &entries->slots[offset * 0x9e3779b97f4a7c15 >> 32 & (entries->capacity - 1)];
}

/* Pointers to entries hold until the next `entries_set`. This gives an empty slot if there is none.
 */
struct entry *entries_get(const struct entries *entries, guest_addr address);

static inline struct entry *entries_find(const struct entries *entries, guest_addr address)
{
    size_t bit = address - entries->start;

    return entries->present && entries->present[bit / 8] & 1 << bit % 8
               ? entries_get(entries, address)
               : NULL;
}

/* For an address that will soon be looked up or set. It need not lie in the unit. */
ALWAYS_INLINE void entries_prefetch(const struct entries *entries, guest_addr address)
{
    uint32_t offset = address - entries->start;

    if (!entries->slots)
        return;
    __builtin_prefetch(&entries->present[MIN(offset, entries->span - 1) / 8]);
    __builtin_prefetch(entries_home(entries, offset));
}

struct entry *entries_set(struct entries *entries, guest_addr address, const uint8_t *translation,
                          int32_t lag);

/* Gives empty entries this many slots, for the caller to fill with a copy of others'. Those were
 * made so many bytes lower in the cache. */
void entries_allocate(struct entries *entries, uint32_t capacity);
void entries_adopt(struct entries *entries, int32_t cache_shift);

void entries_clear(struct entries *entries);
