#include "engine/memory/code_watch.h"

#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "base/macros.h"
#include "engine/memory/ranges.h"
#include "engine/memory/residence.h"
#include "engine/memory/shared.h"

enum {
    LOG_LENGTH = 4096
};

#define WHOLE_BACKING UINT64_MAX

struct event {
    struct backing *backing;
    uint64_t offset;
    bool changed; /* or else newly watched */
};

static RUN_SHARED struct event event_log[LOG_LENGTH];
static RUN_SHARED uint64_t events_logged;
static uint64_t events_seen;
static RUN_SHARED uint64_t moves;
static uint64_t moves_seen;

static RUN_SHARED uint64_t writable_backings;
static uint64_t writable_backings_seen;
static bool shares_memory;

static void (*suspend_code)(guest_addr start, guest_addr end);

/* Pages that the guest may write, but that the host now protects. */
static ranges protected_pages;

void code_watch_init(void (*suspend)(guest_addr start, guest_addr end))
{
    suspend_code = suspend;
}

static bool protect(guest_addr start, guest_addr end)
{
    if (mprotect(guest_pointer(start), end - start, PROT_READ))
        return false;
    ranges_add(&protected_pages, (struct range){start, end});
    return true;
}

static uint64_t offset_of(const struct mapping *mapping, guest_addr address)
{
    return mapping->offset + (address - mapping->start);
}

static bool is_watched(const struct backing *backing, uint64_t offset)
{
    return offset / PAGE_BYTES < backing->watched_count && backing->watched[offset / PAGE_BYTES];
}

static bool writes_through(const struct mapping *mapping)
{
    return mapping->shared && mapping->protection & PROT_WRITE;
}

static void protect_watched(const struct mapping *mapping, guest_addr start, guest_addr end)
{
    if (!writes_through(mapping))
        return;

    const bool *watched = mapping->backing->watched;
    size_t first = offset_of(mapping, start) / PAGE_BYTES;
    size_t last = MIN(offset_of(mapping, end) / PAGE_BYTES, mapping->backing->watched_count);
    for (size_t page = first; page < last;) {
        const bool *other = memchr(&watched[page], !watched[page], last - page);
        size_t next = other ? (size_t)(other - watched) : last;

        if (watched[page] &&
            !protect(start + (page - first) * PAGE_BYTES, start + (next - first) * PAGE_BYTES))
            die_errno("cannot protect shared code");
        page = next;
    }
}

/* A null backing in the event stands for all of them. */
static void apply(const struct event *event)
{
    for (const struct mapping *view = space_next(0); view; view = space_next(view->end)) {
        guest_addr start = view->start, end = view->end;

        if (!view->backing || (event->backing && view->backing != event->backing))
            continue;
        if (event->offset != WHOLE_BACKING) {
            if (event->offset - view->offset >= end - start)
                continue;
            start += event->offset - view->offset;
            end = start + PAGE_BYTES;
        }
        if (event->changed)
            suspend_code(start, end);
        else
            protect_watched(view, start, end);
    }
}

/* A private view that may have been written has pages of its own, and stays as it is. */
static void follow_moves(void)
{
    for (const struct mapping *view = space_next(0); view; view = space_next(view->end)) {
        if (!view->backing || view->backing->last_move <= moves_seen ||
            (!view->shared && view->ever_writable))
            continue;
        code_watch_forget(view->start, view->end);
        if (mmap(guest_pointer(view->start), view->end - view->start,
                 space_host_protection(view->protection),
                 (view->shared ? MAP_SHARED : MAP_PRIVATE) | MAP_FIXED | MAP_NORESERVE,
                 view->backing->moved_fd, (off_t)view->offset) == MAP_FAILED)
            die_errno("cannot map '%s' anew", view->backing->path);
        protect_watched(view, view->start, view->end);
        residence_guard(view->start, view->end);
    }
    moves_seen = moves;
}

void code_watch_catch_up(void)
{
    if (UNLIKELY(moves_seen != moves))
        follow_moves();
    if (events_logged - events_seen > LOG_LENGTH) {
        apply(&(struct event){NULL, WHOLE_BACKING, true});
        apply(&(struct event){NULL, WHOLE_BACKING, false});
        events_seen = events_logged;
    }
    while (events_seen < events_logged)
        apply(&event_log[events_seen++ % LOG_LENGTH]);
}

static void announce(struct backing *backing, uint64_t offset, bool changed)
{
    event_log[events_logged++ % LOG_LENGTH] = (struct event){backing, offset, changed};
    code_watch_catch_up();
}

static void watch_backing(struct backing *backing, uint64_t offset)
{
    size_t index = offset / PAGE_BYTES;

    backing->holds_code = true;
    if (is_watched(backing, offset))
        return;
    if (index >= backing->watched_count) {
        backing->watched_count = index + 1;
        backing->watched = shared_realloc(backing->watched, backing->watched_count);
    }
    backing->watched[index] = true;
    if (backing->mapped_writable)
        announce(backing, offset, false);
}

bool code_watch_page(guest_addr page)
{
    const struct mapping *mapping = space_find(page);
    struct range range = {page, page + PAGE_BYTES}, found;

    if (mapping->backing)
        watch_backing(mapping->backing, offset_of(mapping, page));
    return !(mapping->protection & PROT_WRITE) || ranges_find(&protected_pages, range, &found) ||
           protect(page, page + PAGE_BYTES);
}

static void allow_writes(guest_addr page)
{
    const struct mapping *mapping = space_find(page);
    uint64_t offset = offset_of(mapping, page);

    if (mprotect(guest_pointer(page), PAGE_BYTES, space_host_protection(mapping->protection)))
        die_errno("cannot unprotect a page of code");
    suspend_code(page, page + PAGE_BYTES);
    if (mapping->shared && is_watched(mapping->backing, offset)) {
        mapping->backing->watched[offset / PAGE_BYTES] = false;
        announce(mapping->backing, offset, true);
    }
}

bool code_watch_allow_writes(guest_addr start, guest_addr end)
{
    struct range pages = {ALIGN_DOWN(start, PAGE_BYTES), ALIGN_UP(end, PAGE_BYTES)}, found;
    bool any = false;

    for (; protected_pages.count && ranges_find(&protected_pages, pages, &found); any = true) {
        ranges_remove(&protected_pages, found);
        for (guest_addr page = found.start; page < found.end; page += PAGE_BYTES)
            allow_writes(page);
    }
    return any;
}

void code_watch_forget(guest_addr start, guest_addr end)
{
    ranges_remove(&protected_pages, (struct range){start, end});
    for (const struct mapping *mapping = space_next(start); mapping && mapping->start < end;
         mapping = space_next(mapping->end))
        if (mapping->protection & PROT_EXEC)
            suspend_code(MAX(start, mapping->start), MIN(end, mapping->end));
}

void code_watch_new_view(const struct mapping *mapping)
{
    shares_memory |=
        writes_through(mapping) || (mapping->backing && mapping->backing->mapped_writable);
    if (!writes_through(mapping))
        return;
    if (!mapping->backing->mapped_writable) {
        if (mapping->backing->path)
            backing_prepare_change();
        writable_backings += mapping->backing->path != NULL;
        mapping->backing->mapped_writable = true;
        code_watch_backing_changed(mapping->backing);
    }
    protect_watched(mapping, mapping->start, mapping->end);
}

void code_watch_backing_changed(struct backing *backing)
{
    backing->version++;
    if (backing->holds_code) {
        backing->holds_code = false; /* until some of it runs again */
        announce(backing, WHOLE_BACKING, true);
    }
}

void code_watch_backing_moved(struct backing *backing)
{
    backing->last_move = ++moves;
    code_watch_catch_up();
}

bool code_watch_shares_memory(void)
{
    if (!shares_memory && UNLIKELY(writable_backings_seen != writable_backings))
        for (const struct mapping *view = space_next(0); view; view = space_next(view->end))
            shares_memory |= view->backing && view->backing->mapped_writable;
    writable_backings_seen = writable_backings;
    return shares_memory;
}
