/* The places at which translated code can be entered, by guest address. */
#pragma once

#include "engine/code/arena.h"

struct entry {
    uint32_t key; /* the guest address's low half: the rest is the same throughout a unit */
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
    size_t span; /* a power of two that is no less than the unit's size */
    uint8_t
        *present; /* a bit an address: most look-ups find nothing, and this saves their misses */
};

static inline uint8_t *entry_code(const struct entry *entry)
{
    return cache_pointer(entry->translation);
}

struct entries entries_for(size_t unit_bytes, bool shared);

/* Pointers to entries hold until the next `entries_set`. This gives an empty slot if there is none.
 */
struct entry *entries_get(const struct entries *entries, guest_addr address);

static inline struct entry *entries_find(const struct entries *entries, guest_addr address)
{
    size_t bit = address & (entries->span - 1);

    return entries->present && entries->present[bit / 8] & 1 << bit % 8
               ? entries_get(entries, address)
               : NULL;
}

struct entry *entries_set(struct entries *entries, guest_addr address, const uint8_t *translation,
                          int32_t lag);
void entries_reserve(struct entries *entries, size_t count);
void entries_clear(struct entries *entries);
