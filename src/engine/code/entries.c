#include "engine/code/entries.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"

struct entry *entries_get(const struct entries *entries, guest_addr address)
{
    uint32_t offset = address - entries->start;
    struct entry *entry = entries_home(entries, offset);

    while (entry->translation && entry->offset != offset)
        entry = &entries->slots[(entry + 1 - entries->slots) & (entries->capacity - 1)];
    return entry;
}

static void *allocate(const struct entries *entries, size_t size)
{
    return entries->shared ? shared_alloc(size) : xcalloc(1, size);
}

static void release(const struct entries *entries, void *memory)
{
    (entries->shared ? shared_free : free)(memory);
}

void entries_allocate(struct entries *entries, uint32_t capacity)
{
    if (!entries->present)
        entries->present = allocate(entries, entries->span / 8);
    entries->capacity = capacity;
    entries->slots = allocate(entries, capacity * sizeof *entries->slots);
    if (entries->shared)
        reserve_populate(entries->slots, capacity * sizeof *entries->slots);
}

static void grow(struct entries *entries)
{
    struct entries old = *entries;
    uint32_t least = entries->span > MIB ? 2048 : entries->span > 64 * KIB ? 256 : 32;

    entries_allocate(entries, MAX(2 * old.capacity, least));
    for (uint32_t i = 0; i < old.capacity; i++) /* in this order, they go nearly in order too */
        if (old.slots[i].translation)
            *entries_get(entries, entries->start + old.slots[i].offset) = old.slots[i];
    release(entries, old.slots);
}

static void mark_present(struct entries *entries, uint32_t offset)
{
    entries->present[offset / 8] |= 1 << offset % 8;
    entries->count++;
}

void entries_adopt(struct entries *entries, int32_t cache_shift)
{
    for (struct entry *entry = entries->slots; entry < entries->slots + entries->capacity; entry++)
        if (entry->translation) {
            entry->translation += cache_shift;
            mark_present(entries, entry->offset);
        }
}

struct entries entries_for(guest_addr start, size_t span, bool shared)
{
    return (struct entries){.shared = shared, .start = start, .span = span};
}

struct entry *entries_set(struct entries *entries, guest_addr address, const uint8_t *translation,
                          int32_t lag)
{
    if ((entries->count + 1UL) * 4 >= entries->capacity * 3UL)
        grow(entries);

    struct entry *entry = entries_get(entries, address);
    uint32_t offset = address - entries->start;

    if (!entry->translation)
        mark_present(entries, offset);
    *entry = (struct entry){offset,          (uintptr_t)translation, lag, 0, false,
                            entry->in_jumps, entry->in_returns};
    return entry;
}

void entries_clear(struct entries *entries)
{
    release(entries, entries->slots);
    release(entries, entries->present);
    *entries = entries_for(entries->start, entries->span, entries->shared);
}
