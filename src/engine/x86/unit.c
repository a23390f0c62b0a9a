#include "engine/x86/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/alloc.h"
#include "base/list.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/shared.h"
#include "engine/x86/decode.h"
#include "engine/x86/machine.h"
#include "engine/x86/table.h"

enum {
    LARGE_PROGRAM_BYTES = 8 << 20, /* of code in one file */
    /* A caught write costs as much as some thousands of instructions that check themselves. */
    OFTEN_INSTRUCTIONS = 4000,
    OFTEN_IN_A_ROW = 16,
    SELF_CHECK_INSTRUCTIONS = 5000000, /* then the page gets another chance */
    SHARED_TABLE_ENTRIES = 1 << 20,    /* bounds the memory of a run of very many programs */
};

struct file_unit {
    struct unit unit;
    struct list_node in_run;
    uint64_t version, offset;
    char *table_slice;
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
    uint8_t bytes[PAGE_BYTES + LONGEST_INSTRUCTION]; /* as they were translated */
};

uint64_t units_generation;

static RUN_SHARED struct shared_map file_units; /* by backing, start and form of returns */
static RUN_SHARED struct list all_file_units;
static RUN_SHARED size_t shared_table_entries;
static VECTOR(struct unit *) attached;

static struct shared_map page_units = {.process_local = true};
static struct list all_pages, watched_pages, self_checking_pages;

static bool pairs_returns; /* in all units of this process, or calls and returns would not match */
static struct unit *last_unit;
static uint64_t now; /* in instructions of this process */

bool units_pair_returns(void)
{
    return pairs_returns;
}

static void start_generation(void)
{
    units_generation++;
    last_unit = NULL;
}

static void suspend_page(struct page_unit *page)
{
    if (!page || !page->in_state.list)
        return;
    list_remove(&page->in_state);
    for (uint32_t i = 0; i < page->unit.entries.capacity; i++) {
        struct entry *entry = &page->unit.entries.slots[i];
        guest_addr address = page->unit.start + entry->key % PAGE_BYTES;

        if (entry->in_jumps)
            table_set_jump(address, NULL);
        if (entry->in_returns)
            table_set_return(address, NULL);
        entry->in_jumps = entry->in_returns = false;
    }
    start_generation();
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

static void suspend_range(guest_addr start, guest_addr end)
{
    for (size_t i = attached.count; i-- > 0;) {
        struct unit *unit = attached.items[i];

        if (unit->start < end && unit->end > start) {
            table_detach_slice(unit->start, unit->end);
            attached.items[i] = attached.items[--attached.count];
        }
    }
    if ((end - start) / PAGE_BYTES < page_units.count) {
        for (guest_addr at = start - PAGE_BYTES; at < end; at += PAGE_BYTES)
            suspend_page_within(shared_map_find(&page_units, at, 0), start, end);
    } else {
        LIST_FOR_EACH(struct page_unit, page, &all_pages, in_process)
            suspend_page_within(page, start, end);
    }
    start_generation();
}

void units_init(void)
{
    code_watch_init(suspend_range);
}

void units_flush_private(void)
{
    LIST_FOR_EACH(struct page_unit, page, &all_pages, in_process) {
        discard_page(page);
        shared_map_set(&page_units, page->unit.start, 0, NULL);
        list_remove(&page->in_process);
        free(page->translated.items);
        free(page);
    }
    arena_clear(&private_arena);
    start_generation();
}

/* Safe at any time: no other thread of any process stands inside translated code. */
static void flush_shared(void)
{
    LIST_FOR_EACH(struct file_unit, file, &all_file_units, in_run)
        entries_clear(&file->unit.entries);
    table_clear_slices();
    shared_table_entries = 0;
    arena_clear(&shared_arena);
    start_generation();
}

void units_flush(void)
{
    units_flush_private();
    flush_shared();
}

static bool is_unchanged_file(const struct mapping *mapping)
{
    const struct backing *backing = mapping->backing;

    return backing && !mapping->shared && !mapping->ever_writable && !backing->mapped_writable &&
           mapping->version == backing->version && table_covers(mapping->end) &&
           mapping->end - mapping->start < 2 * GIB &&
           mapping->offset + (mapping->end - mapping->start) <=
               ALIGN_UP((uint64_t)backing->size, PAGE_BYTES);
}

static struct file_unit *file_unit_for(const struct mapping *mapping)
{
    uint64_t key = mapping->start + pairs_returns;
    struct file_unit *file = shared_map_find(&file_units, (uintptr_t)mapping->backing, key);

    if (file && file->version == mapping->version && file->offset == mapping->offset &&
        file->unit.end == mapping->end)
        return file;

    char *slice = table_new_slice(mapping->start, mapping->end);
    if (!slice)
        return NULL;
    file = shared_alloc(sizeof *file);
    *file = (struct file_unit){
        .unit = {mapping->start, mapping->end, mapping->end, &shared_arena,
                 entries_for(mapping->end - mapping->start, true), false, pairs_returns},
        .version = mapping->version,
        .offset = mapping->offset,
        .table_slice = slice,
    };
    list_append(&all_file_units, &file->in_run);
    shared_map_set(&file_units, (uintptr_t)mapping->backing, key, file);
    return file;
}

static struct unit *attach_file(const struct mapping *mapping)
{
    struct file_unit *file = file_unit_for(mapping);

    if (!file)
        return NULL;
    suspend_range(mapping->start, mapping->end); /* a smaller unit, if mappings have joined */
    table_attach_slice(file->table_slice, mapping->start, mapping->end, pairs_returns);
    mapping->backing->holds_code = true;
    VECTOR_PUSH(&attached, &file->unit);
    return &file->unit;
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
    unit->readable_end = unit->end + (is_code(unit->end) ? LONGEST_INSTRUCTION : 0);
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

static struct unit *page_unit_for(guest_addr start)
{
    struct page_unit *page = shared_map_find(&page_units, start, 0);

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
                                   .entries = entries_for(PAGE_BYTES, false),
                                   .pairs_returns = pairs_returns && table_covers(start)};
        shared_map_set(&page_units, start, 0, page);
        list_append(&all_pages, &page->in_process);
    }
    resume_page(page);
    return &page->unit;
}

static bool wants_paired_returns(const struct mapping *mapping)
{
    return machine.debug & DEBUG_PAIRED_RETURNS ||
           (mapping->backing && mapping->end - mapping->start >= LARGE_PROGRAM_BYTES);
}

static struct unit *find_unit(guest_addr address)
{
    for (size_t i = 0; i < attached.count; i++)
        if (unit_contains(attached.items[i], address))
            return attached.items[i];

    const struct mapping *mapping = space_find(address);
    if (!mapping || !(mapping->protection & PROT_EXEC))
        return NULL;

    if (!pairs_returns && wants_paired_returns(mapping)) {
        suspend_range(LAYOUT_LOWEST, LAYOUT_LOW_END);
        units_flush_private();
        pairs_returns = true;
    }

    struct unit *unit = is_unchanged_file(mapping) ? attach_file(mapping) : NULL;
    return unit ? unit : page_unit_for(ALIGN_DOWN(address, PAGE_BYTES));
}

struct unit *unit_for(guest_addr address)
{
    if (UNLIKELY(!arena_has_room(&shared_arena) || shared_table_entries > SHARED_TABLE_ENTRIES))
        flush_shared();
    if (UNLIKELY(!arena_has_room(&private_arena)))
        units_flush_private();
    if (!last_unit || !unit_contains(last_unit, address))
        last_unit = find_unit(address);
    return last_unit;
}

void unit_note_translated(struct unit *unit, guest_addr start, guest_addr end)
{
    if (unit->arena != &private_arena)
        return;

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

void unit_publish(struct unit *unit, guest_addr address, struct entry *entry)
{
    entry->in_jumps = true;
    table_set_jump(address, entry_code(entry));
    shared_table_entries += unit->arena == &shared_arena;
}

void unit_publish_return(struct unit *unit, guest_addr address, struct entry *entry,
                         const uint8_t *landing)
{
    entry->in_returns = true;
    table_set_return(address, landing);
    shared_table_entries += unit->arena == &shared_arena;
}

void unit_discard_page(guest_addr address)
{
    discard_page(shared_map_find(&page_units, ALIGN_DOWN(address, PAGE_BYTES), 0));
}

void units_pass_time(uint64_t instructions)
{
    struct page_unit *oldest = LIST_FIRST_ITEM(&self_checking_pages, struct page_unit, in_state);

    now += instructions;
    if (UNLIKELY(oldest && now - oldest->resumed_at > SELF_CHECK_INSTRUCTIONS))
        suspend_page(oldest);
}
