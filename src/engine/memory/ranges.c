#include "engine/memory/ranges.h"

#include <string.h>

#include "base/macros.h"
#include "base/search.h"

static size_t first_ending_above(const ranges *set, guest_addr address)
{
    return FIRST_ENDING_ABOVE(set->items, set->count, address);
}

bool ranges_find(const ranges *set, struct range bounds, struct range *found)
{
    size_t index = first_ending_above(set, bounds.start);

    if (index == set->count)
        return false;
    found->start = MAX(set->items[index].start, bounds.start);
    found->end = MIN(set->items[index].end, bounds.end);
    return found->start < found->end;
}

struct range ranges_around(const ranges *set, guest_addr address)
{
    size_t index = first_ending_above(set, address);

    return index < set->count && set->items[index].start <= address
               ? set->items[index]
               : (struct range){address, address};
}

static void insert(ranges *set, struct range range)
{
    size_t index = first_ending_above(set, range.start);

    if (range.start >= range.end)
        return;
    VECTOR_PUSH(set, range);
    memmove(&set->items[index + 1], &set->items[index], (set->count - 1 - index) * sizeof range);
    set->items[index] = range;
}

void ranges_remove(ranges *set, struct range range)
{
    size_t first = first_ending_above(set, range.start), last = first;

    while (last < set->count && set->items[last].start < range.end)
        last++;
    if (first == last)
        return;

    struct range below = {set->items[first].start, range.start};
    struct range above = {range.end, set->items[last - 1].end};
    memmove(&set->items[first], &set->items[last], (set->count - last) * sizeof range);
    set->count -= last - first;
    insert(set, below);
    insert(set, above);
}

void ranges_add(ranges *set, struct range range)
{
    size_t first = first_ending_above(set, range.start - 1), last = first;

    while (last < set->count && set->items[last].start <= range.end)
        last++;
    if (first == last) {
        insert(set, range);
        return;
    }
    set->items[first] = (struct range){MIN(range.start, set->items[first].start),
                                       MAX(range.end, set->items[last - 1].end)};
    if (last > first + 1)
        memmove(&set->items[first + 1], &set->items[last], (set->count - last) * sizeof range);
    set->count -= last - first - 1;
}
