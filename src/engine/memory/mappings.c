#include "engine/memory/mappings.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "base/search.h"

/* In order, with room at both ends of the buffer: most changes come near one, and move only that.
 */
static struct {
    struct mapping *items, *buffer;
    size_t count, capacity;
} all;

/* A search found no room for `size` between `top` and `high`. Holds until something is removed. */
static struct search {
    guest_addr high, top;
    uint64_t size;
} last_search;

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

static void make_room_at_both_ends(void)
{
    if (all.items != all.buffer && all.items + all.count != all.buffer + all.capacity)
        return;

    size_t room = all.count / 2 + 16;
    struct mapping *buffer = xcalloc(all.count + 2 * room, sizeof *buffer);

    if (all.count)
        memcpy(buffer + room, all.items, all.count * sizeof *buffer);
    free(all.buffer);
    all.buffer = buffer;
    all.items = buffer + room;
    all.capacity = all.count + 2 * room;
}

static void insert_at(size_t index, struct mapping mapping)
{
    make_room_at_both_ends();
    if (index < all.count - index) {
        all.items--;
        memmove(all.items, all.items + 1, index * sizeof mapping);
    } else {
        memmove(&all.items[index + 1], &all.items[index], (all.count - index) * sizeof mapping);
    }
    all.count++;
    all.items[index] = mapping;
}

static void erase(size_t first, size_t end)
{
    if (first == end)
        return;
    if (first < all.count - end)
        all.items = memmove(all.items + (end - first), all.items, first * sizeof *all.items);
    else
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
    if (first < last)
        last_search = (struct search){0};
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
    guest_addr top = high == last_search.high && size >= last_search.size ? last_search.top : high;
    size_t index = first_ending_above(top);

    if (index < all.count)
        top = MIN(top, all.items[index].start);
    while (top >= low && top - low >= size) {
        if (index == 0 || all.items[index - 1].end <= top - size) {
            last_search = (struct search){high, top, size};
            return top - size;
        }
        top = all.items[--index].start;
    }
    return 0;
}
