#include "engine/code/entries.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "engine/memory/shared.h"

struct entry *entries_get(const struct entries *entries, guest_addr address)
{
    uint32_t key = address;

    for (uint32_t home = key * 0x9e3779b97f4a7c15 >> 32;; home++) {
        struct entry *entry = &entries->slots[home & (entries->capacity - 1)];

        if (!entry->translation || entry->key == key)
            return entry;
    }
}

static void *allocate(const struct entries *entries, size_t size)
{
    return entries->shared ? shared_alloc(size) : xcalloc(1, size);
}

static void release(const struct entries *entries, void *memory)
{
    (entries->shared ? shared_free : free)(memory);
}

void entries_reserve(struct entries *entries, size_t count)
{
    struct entries old = *entries;

    if (count * 4 < (size_t)entries->capacity * 3)
        return;
    if (!entries->present)
        entries->present = allocate(entries, entries->span / 8);
    entries->capacity = MAX(32, MIN(entries->span / 1024, 4096));
    while (count * 4 >= (size_t)entries->capacity * 3)
        entries->capacity *= 2;
    entries->slots = allocate(entries, entries->capacity * sizeof *entries->slots);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.slots[i].translation)
            *entries_get(entries, old.slots[i].key) = old.slots[i];
    release(entries, old.slots);
}

struct entries entries_for(size_t unit_bytes, bool shared)
{
    return (struct entries){.shared = shared, .span = 2UL << (63 - __builtin_clzl(unit_bytes - 1))};
}

struct entry *entries_set(struct entries *entries, guest_addr address, const uint8_t *translation,
                          int32_t lag)
{
    entries_reserve(entries, entries->count + 1);

    struct entry *entry = entries_get(entries, address);
    size_t bit = address & (entries->span - 1);

    entries->present[bit / 8] |= 1 << bit % 8;
    entries->count += !entry->translation;
    *entry = (struct entry){address,         (uintptr_t)translation, lag, 0, false,
                            entry->in_jumps, entry->in_returns};
    return entry;
}

void entries_clear(struct entries *entries)
{
    release(entries, entries->slots);
    release(entries, entries->present);
    *entries = entries_for(entries->span, entries->shared);
}
