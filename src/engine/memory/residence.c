#include "engine/memory/residence.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/macros.h"
#include "engine/memory/layout.h"
#include "engine/memory/ranges.h"

#define FAULT_AROUND_BYTES (64 * KIB)

enum {
    MOST_OPEN_RANGES = 20000, /* each may take two of the host's mappings */
    ARRIVAL_BITS = 14,
};

bool residence_is_tracked, residence_lists_changes;
residence_change_list residence_changes;
struct residence_news residence_news;

/* Pages that can be read with no fault, and among them those that can be written. The host lets the
 * guest do so only in the two sets after them, which may be emptied at any time. */
static ranges present, owned, open_to_read, open_to_write;
static uint64_t page_count;

static struct arrival {
    uint32_t page, number;
} arrivals[1 << ARRIVAL_BITS];
static uint32_t arrival_count;

static bool is_tracked(const struct mapping *mapping)
{
    return mapping->protection && !(mapping->protection & PROT_EXEC);
}

static bool covers(const ranges *set, struct range range)
{
    struct range found;

    return ranges_find(set, range, &found) && found.start == range.start && found.end == range.end;
}

static uint64_t pages_within(const ranges *set, struct range range)
{
    uint64_t pages = 0;

    for (struct range found; ranges_find(set, range, &found); range.start = found.end)
        pages += (found.end - found.start) / PAGE_BYTES;
    return pages;
}

static void protect(struct range range, int protection)
{
    if (mprotect(guest_pointer(range.start), range.end - range.start, protection))
        die_errno("cannot follow the program's pages; raise vm.max_map_count");
}

void residence_guard(guest_addr start, guest_addr end)
{
    if (!residence_is_tracked)
        return;
    ranges_remove(&open_to_read, (struct range){start, end});
    ranges_remove(&open_to_write, (struct range){start, end});
    for (const struct mapping *mapping = space_next(start); mapping && mapping->start < end;
         mapping = space_next(mapping->end))
        if (is_tracked(mapping))
            protect((struct range){MAX(start, mapping->start), MIN(end, mapping->end)}, PROT_NONE);
}

static struct arrival *arrival_of(guest_addr address)
{
    return &arrivals[address / PAGE_BYTES % COUNT_OF(arrivals)];
}

uint32_t residence_age(guest_addr address)
{
    const struct arrival *arrival = arrival_of(address);

    return arrival->page == (uint32_t)(address / PAGE_BYTES) ? arrival_count - arrival->number
                                                             : UINT32_MAX;
}

static void list_change(guest_addr from, guest_addr to, uint64_t bytes)
{
    if (residence_lists_changes && bytes)
        VECTOR_PUSH(&residence_changes, (struct residence_change){from, to, bytes});
}

static void list_arrivals(struct range range)
{
    for (struct range there; residence_lists_changes && range.start < range.end;
         range.start = there.end) {
        if (!ranges_find(&present, range, &there))
            there = (struct range){range.end, range.end};
        list_change(RESIDENCE_NOWHERE, range.start, there.start - range.start);
    }
}

/* `to` is where the range's start goes. */
static void list_departures(struct range range, guest_addr to)
{
    guest_addr start = range.start;

    for (struct range there; residence_lists_changes && ranges_find(&present, range, &there);
         range.start = there.end)
        list_change(there.start, to == RESIDENCE_NOWHERE ? to : to + (there.start - start),
                    there.end - there.start);
}

static void bring_in(struct range range)
{
    list_arrivals(range);
    page_count += (range.end - range.start) / PAGE_BYTES - pages_within(&present, range);
    ranges_add(&present, range);
    for (guest_addr page = range.start; page < range.end; page += PAGE_BYTES)
        *arrival_of(page) = (struct arrival){page / PAGE_BYTES, ++arrival_count};
}

/* A read of a file brings in the pages around it too. */
static void fault(const struct mapping *mapping, guest_addr page, bool writes)
{
    struct range range = {page, page + PAGE_BYTES};
    bool reads_file = !writes && mapping->backing && mapping->backing->path;

    if (reads_file) {
        range.start = MAX(page - (mapping->offset + page - mapping->start) % FAULT_AROUND_BYTES,
                          mapping->start);
        range.end = MIN(page + FAULT_AROUND_BYTES -
                            (mapping->offset + page - mapping->start) % FAULT_AROUND_BYTES,
                        mapping->end);
    }
    residence_news.faults++;
    residence_news.file_faults += reads_file;
    bring_in(range);
    if (writes || (mapping->shared && !reads_file))
        ranges_add(&owned, range);
}

/* Opens all that is allowed around the range, so that its neighbours do not fault one by one. A
 * view of shared memory may have pages that the watch on code protects. */
static void open_on_host(const struct mapping *mapping, struct range range, bool writes)
{
    const ranges *allowed = writes ? &owned : &present;
    struct range bounds =
        mapping->shared && writes ? range : (struct range){mapping->start, mapping->end};

    range = ranges_around(allowed, range.start);
    range = (struct range){MAX(range.start, bounds.start), MIN(range.end, bounds.end)};
    if (open_to_read.count + open_to_write.count > MOST_OPEN_RANGES)
        residence_guard(0, LAYOUT_USER_END);
    for (struct range rest = range, open; rest.start < rest.end; rest.start = open.end) {
        if (!ranges_find(writes ? &open_to_write : &open_to_read, rest, &open))
            open = (struct range){rest.end, rest.end};
        if (open.start > rest.start)
            protect((struct range){rest.start, open.start},
                    writes ? PROT_READ | PROT_WRITE : PROT_READ);
    }
    ranges_add(&open_to_read, range);
    if (writes)
        ranges_add(&open_to_write, range);
}

bool residence_touch(guest_addr start, guest_addr end, bool writes)
{
    struct range pages = {ALIGN_DOWN(start, PAGE_BYTES), ALIGN_UP(end, PAGE_BYTES)};
    bool was_closed = false;

    if (!residence_is_tracked || start == end ||
        covers(writes ? &open_to_write : &open_to_read, pages))
        return false;
    for (const struct mapping *mapping = space_next(pages.start);
         mapping && mapping->start < pages.end; mapping = space_next(mapping->end)) {
        struct range part = {MAX(pages.start, mapping->start), MIN(pages.end, mapping->end)};

        if (!is_tracked(mapping) || (writes && !(mapping->protection & PROT_WRITE)))
            continue;
        for (guest_addr page = part.start; page < part.end; page += PAGE_BYTES)
            if (!covers(writes ? &owned : &present, (struct range){page, page + PAGE_BYTES}))
                fault(mapping, page, writes);
        open_on_host(mapping, part, writes);
        was_closed = true;
    }
    return was_closed;
}

void residence_populate(guest_addr start, guest_addr end)
{
    if (!residence_is_tracked || !is_tracked(space_find(start)))
        return;
    residence_news.populated_pages += (end - start) / PAGE_BYTES;
    bring_in((struct range){start, end});
    if (!space_find(start)->backing)
        ranges_add(&owned, (struct range){start, end});
}

void residence_forget(guest_addr start, guest_addr end)
{
    ranges *const sets[] = {&present, &owned, &open_to_read, &open_to_write};

    list_departures((struct range){start, end}, RESIDENCE_NOWHERE);
    page_count -= pages_within(&present, (struct range){start, end});
    for (size_t i = 0; residence_is_tracked && i < COUNT_OF(sets); i++)
        ranges_remove(sets[i], (struct range){start, end});
}

static void move_within(ranges *set, guest_addr from, uint64_t size, guest_addr to)
{
    for (struct range found; ranges_find(set, (struct range){from, from + size}, &found);) {
        ranges_remove(set, found);
        ranges_add(set, (struct range){found.start - from + to, found.end - from + to});
    }
}

void residence_move(guest_addr from, uint64_t size, guest_addr to)
{
    if (from == to)
        return;
    list_departures((struct range){from, from + size}, to);
    move_within(&present, from, size, to);
    move_within(&owned, from, size, to);
}

void residence_before_fork(void)
{
    for (const struct mapping *mapping = space_next(0); residence_is_tracked && mapping;
         mapping = space_next(mapping->end)) {
        struct range range = {mapping->start, mapping->end};

        if (mapping->shared)
            continue;
        ranges_remove(&owned, range);
        for (struct range open; ranges_find(&open_to_write, range, &open);
             ranges_remove(&open_to_write, open))
            protect(open, PROT_READ);
    }
}

void residence_enter_child(void)
{
    residence_news = (struct residence_news){0};
}

bool residence_has(guest_addr page)
{
    return !residence_is_tracked || !is_tracked(space_find(page)) ||
           covers(&present, (struct range){page, page + PAGE_BYTES});
}

uint64_t residence_pages(void)
{
    return page_count;
}

size_t residence_limit_buffer(guest_addr start, size_t size)
{
    const struct mapping *mapping = residence_is_tracked ? space_find(start) : NULL;

    if (!mapping || !is_tracked(mapping))
        return size;
    return MIN(size,
               MAX(ranges_around(&owned, start).end, ALIGN_UP(start + 1, PAGE_BYTES)) - start);
}
