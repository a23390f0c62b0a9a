#include "engine/x86/entries.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "engine/memory/shared.h"

/* Neighbouring addresses get neighbouring slots, since they are looked up together. */
static struct entry *probe(const struct entries *entries, uint32_t key)
{
    uint32_t home = (uint32_t)((key >> 7) * 0x9e3779b97f4a7c15 >> 32) + (key >> 4 & 7);

    for (;; home++) {
        struct entry *entry = &entries->slots[home & (entries->capacity - 1)];

        if (!entry->host || entry->key == key)
            return entry;
    }
}

struct entry *entries_find(const struct entries *entries, guest_addr address)
{
    struct entry *entry = entries->count ? probe(entries, address) : NULL;

    return entry && entry->host ? entry : NULL;
}

static void grow(struct entries *entries)
{
    struct entries old = *entries;

    entries->capacity = old.capacity ? old.capacity * 2 : 32;
    entries->slots = entries->shared ? shared_alloc(entries->capacity * sizeof *entries->slots)
                                     : xcalloc(entries->capacity, sizeof *entries->slots);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].host)
            *probe(entries, old.slots[i].key) = old.slots[i];
    entries_clear(&old);
}

struct entry *entries_set(struct entries *entries, guest_addr address, const uint8_t *host,
                          int32_t lag)
{
    if (entries->count * 2 >= entries->capacity)
        grow(entries);

    struct entry *entry = probe(entries, address);
    entries->count += !entry->host;
    *entry =
        (struct entry){address, (uintptr_t)host, lag, 0, false, entry->in_jumps, entry->in_returns};
    return entry;
}

void entries_clear(struct entries *entries)
{
    (entries->shared ? shared_free : free)(entries->slots);
    *entries = (struct entries){.shared = entries->shared};
}
