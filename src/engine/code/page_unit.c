#include "engine/code/page_unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/list.h"
#include "engine/code/table.h"
#include "engine/memory/code_watch.h"

enum {
    /* A caught write costs as much as some thousands of instructions that check themselves. */
    OFTEN_INSTRUCTIONS = 4000,
    OFTEN_IN_A_ROW = 16,
    SELF_CHECK_INSTRUCTIONS = 5000000, /* then the page gets another chance */
};

struct byte_range {
    uint16_t start, end;
};

struct page_unit {
    struct unit unit;
    struct list_node in_process, in_state; /* `in_state`: active or self-checking */
    bool straddles;
    uint32_t writes_in_a_row;
    uint64_t resumed_at;
    VECTOR(struct byte_range) translated;
    uint8_t bytes[PAGE_BYTES + MAX_INSTRUCTION_BYTES]; /* as they were translated */
};

static struct shared_map page_units = {.process_local = true};
static struct list all_pages, watched_pages, self_checking_pages;
static uint64_t now; /* in instructions of this process */

static void suspend_page(struct page_unit *page)
{
    if (!page || !page->in_state.list)
        return;
    list_remove(&page->in_state);
    for (uint32_t i = 0; i < page->unit.entries.capacity; i++) {
        struct entry *entry = &page->unit.entries.slots[i];
        guest_addr address = page->unit.start + entry->offset;

        if (entry->in_jumps)
            table_set_jump(page->unit.form, address, NULL);
        if (entry->in_returns)
            table_set_return(address, NULL);
        entry->in_jumps = entry->in_returns = false;
    }
    units_start_generation();
}

static void discard_page(struct page_unit *page)
{
    suspend_page(page);
    entries_clear(&page->unit.entries);
    page->translated.count = 0;
    page->straddles = false;
}

static void suspend_page_within(struct page_unit *page, guest_addr start, guest_addr end)
{
    if (page && page->unit.start < end && page->unit.end + page->straddles > start)
        suspend_page(page);
}

void page_units_suspend(guest_addr start, guest_addr end)
{
    if ((end - start) / PAGE_BYTES < page_units.count) {
        for (guest_addr at = start - PAGE_BYTES; at < end; at += PAGE_BYTES)
            for (enum code_form form = FORM_FIRST; form <= FORM_SECOND; form++)
                suspend_page_within(shared_map_find(&page_units, at, form), start, end);
    } else {
        LIST_FOR_EACH(struct page_unit, page, &watched_pages, in_state)
            suspend_page_within(page, start, end);
        LIST_FOR_EACH(struct page_unit, page, &self_checking_pages, in_state)
            suspend_page_within(page, start, end);
    }
}

void units_flush_private(void)
{
    LIST_FOR_EACH(struct page_unit, page, &all_pages, in_process) {
        discard_page(page);
        shared_map_set(&page_units, page->unit.start, page->unit.form, NULL);
        list_remove(&page->in_process);
        free(page->translated.items);
        free(page);
    }
    arena_clear(&private_arena);
    units_start_generation();
}

static bool is_code(guest_addr page)
{
    uint8_t byte;

    return guest_executable_bytes(page, 1) && guest_read(page, &byte, 1);
}

static bool is_as_translated(const struct page_unit *page)
{
    const uint8_t *bytes = guest_pointer(page->unit.start);

    if (page->straddles && page->unit.readable_end == page->unit.end)
        return false;
    for (size_t i = 0; i < page->translated.count; i++) {
        struct byte_range range = page->translated.items[i];

        if (memcmp(bytes + range.start, page->bytes + range.start, range.end - range.start) != 0)
            return false;
    }
    return true;
}

static void find_readable_end(struct unit *unit)
{
    unit->readable_end = unit->end + (is_code(unit->end) ? MAX_INSTRUCTION_BYTES : 0);
}

static void resume_page(struct page_unit *page)
{
    struct unit *unit = &page->unit;

    page->writes_in_a_row =
        now - page->resumed_at < OFTEN_INSTRUCTIONS ? page->writes_in_a_row + 1 : 0;
    page->resumed_at = now;
    find_readable_end(unit);
    if (!is_as_translated(page))
        discard_page(page);

    bool watched = page->writes_in_a_row < OFTEN_IN_A_ROW && code_watch_page(unit->start) &&
                   (!page->straddles || code_watch_page(unit->end));
    if (unit->checks_itself == watched)
        discard_page(page);
    unit->checks_itself = !watched;
    list_append(watched ? &watched_pages : &self_checking_pages, &page->in_state);
}

struct unit *page_unit_for(guest_addr start)
{
    struct page_unit *page = shared_map_find(&page_units, start, units_form);

    if (page && page->in_state.list) {
        if (!page->straddles) /* or else a change to the next page would have suspended it */
            find_readable_end(&page->unit);
        return &page->unit;
    }
    if (!is_code(start))
        return NULL;
    if (!page) {
        page = xcalloc(1, sizeof *page);
        page->unit = (struct unit){.start = start,
                                   .end = start + PAGE_BYTES,
                                   .arena = &private_arena,
                                   .form = units_form,
                                   .entries = entries_for(start, PAGE_BYTES, false),
                                   .pairs_returns = units_pair_returns() && table_covers(start)};
        shared_map_set(&page_units, start, units_form, page);
        list_append(&all_pages, &page->in_process);
    }
    resume_page(page);
    return &page->unit;
}

void page_unit_note_translated(struct unit *unit, guest_addr start, guest_addr end)
{
    struct page_unit *page = CONTAINER_OF(unit, struct page_unit, unit);
    struct byte_range range = {start - unit->start, end - unit->start};

    memcpy(page->bytes + range.start, guest_pointer(start), end - start);
    VECTOR_PUSH(&page->translated, range);
    if (end > unit->end && !page->straddles) {
        page->straddles = true;
        if (!unit->checks_itself && !code_watch_page(unit->end))
            die_errno("cannot protect a page of code");
    }
}

void unit_discard_page(guest_addr address)
{
    discard_page(shared_map_find(&page_units, ALIGN_DOWN(address, PAGE_BYTES), units_form));
}

void units_pass_time(uint64_t instructions)
{
    struct page_unit *oldest = LIST_FIRST_ITEM(&self_checking_pages, struct page_unit, in_state);

    now += instructions;
    if (UNLIKELY(oldest && now - oldest->resumed_at > SELF_CHECK_INSTRUCTIONS))
        suspend_page(oldest);
}
