#include "engine/memory/mappings.h"

#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/search.h"

static VECTOR(struct mapping) all;
static size_t last_found;
static uint64_t total_bytes;

size_t mappings_count(void)
{
    return all.count;
}

uint64_t space_total_bytes(void)
{
    return total_bytes;
}

static size_t first_ending_above(guest_addr address)
{
    return FIRST_ENDING_ABOVE(all.items, all.count, address);
}

const struct mapping *space_next(guest_addr address)
{
    if (last_found >= all.count || address < all.items[last_found].start ||
        address >= all.items[last_found].end)
        last_found = first_ending_above(address);
    return last_found < all.count ? &all.items[last_found] : NULL;
}

const struct mapping *space_find(guest_addr address)
{
    const struct mapping *mapping = space_next(address);

    return mapping && mapping->start <= address ? mapping : NULL;
}

bool space_is_mapped(guest_addr start, uint64_t size)
{
    for (guest_addr at = start; at - start < size;) {
        const struct mapping *mapping = space_find(at);

        if (!mapping)
            return false;
        at = mapping->end;
    }
    return true;
}

bool mappings_are_free(guest_addr start, guest_addr end)
{
    const struct mapping *mapping = space_next(start);

    return !mapping || mapping->start >= end;
}

static void insert_at(size_t index, struct mapping mapping)
{
    VECTOR_PUSH(&all, mapping);
    memmove(&all.items[index + 1], &all.items[index], (all.count - 1 - index) * sizeof mapping);
    all.items[index] = mapping;
}

static void erase(size_t first, size_t end)
{
    if (first == end)
        return;
    memmove(&all.items[first], &all.items[end], (all.count - end) * sizeof *all.items);
    all.count -= end - first;
}

/* Returns the index of the first mapping at or above `address`. */
static size_t split_at(guest_addr address)
{
    size_t index = first_ending_above(address);

    if (index == all.count || all.items[index].start >= address)
        return index;

    struct mapping upper = all.items[index];
    upper.offset += upper.backing ? address - upper.start : 0;
    upper.start = all.items[index].end = address;
    insert_at(index + 1, upper);
    return index + 1;
}

static bool can_join(const struct mapping *lower, const struct mapping *upper)
{
    return lower->end == upper->start && lower->protection == upper->protection &&
           lower->shared == upper->shared && lower->not_inherited == upper->not_inherited &&
           lower->label == upper->label && lower->backing == upper->backing &&
           (!lower->backing || (lower->offset + (lower->end - lower->start) == upper->offset &&
                                lower->ever_writable == upper->ever_writable));
}

/* Joins like neighbours across the boundaries ahead of the indexes `first` to `last`. */
static void join(size_t first, size_t last)
{
    for (size_t i = last + 1; i-- > MAX(first, 1);) {
        if (i < all.count && can_join(&all.items[i - 1], &all.items[i])) {
            all.items[i - 1].end = all.items[i].end;
            all.items[i - 1].version = MIN(all.items[i - 1].version, all.items[i].version);
            erase(i, i + 1);
        }
    }
}

void mappings_remove(guest_addr start, guest_addr end)
{
    size_t first = split_at(start), last = split_at(end);

    for (size_t i = first; i < last; i++)
        total_bytes -= all.items[i].end - all.items[i].start;
    erase(first, last);
}

void mappings_add(const struct mapping *mapping)
{
    mappings_remove(mapping->start, mapping->end);

    size_t index = first_ending_above(mapping->start);
    insert_at(index, *mapping);
    total_bytes += mapping->end - mapping->start;
    join(index, index + 1);
}

void mappings_change(guest_addr start, guest_addr end,
                     void (*change)(struct mapping *mapping, uint64_t value), uint64_t value)
{
    size_t first = split_at(start), last = split_at(end);

    for (size_t i = first; i < last; i++)
        change(&all.items[i], value);
    join(first, last);
}

guest_addr mappings_find_room(guest_addr low, guest_addr high, uint64_t size)
{
    size_t index = first_ending_above(high);
    guest_addr top = index < all.count ? MIN(high, all.items[index].start) : high;

    while (top >= low && top - low >= size) {
        if (index == 0 || all.items[index - 1].end <= top - size)
            return top - size;
        top = all.items[--index].start;
    }
    return 0;
}
