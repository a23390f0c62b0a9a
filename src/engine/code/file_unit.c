#include "engine/code/file_unit.h"

#include <string.h>

#include "base/alloc.h"
#include "base/fingerprint.h"
#include "engine/code/page_unit.h"
#include "engine/code/store.h"
#include "engine/code/table.h"
#include "engine/memory/shared.h"

/* Of guest code. The more of them a unit has needed, the more it takes at once. */
#define CHUNK_BYTES PAGE_BYTES
#define CHUNKS_PER_DOUBLING 24
#define MOST_DOUBLINGS 5

static RUN_SHARED struct shared_map by_place; /* by backing, start and form of returns */
static RUN_SHARED struct list all;
static VECTOR(struct unit *) attached;

struct list *file_units_all(void)
{
    return &all;
}

struct unit *file_unit_find(guest_addr address)
{
    for (size_t i = 0; i < attached.count; i++)
        if (unit_contains(attached.items[i], address) && attached.items[i]->form == units_form)
            return attached.items[i];
    return NULL;
}

static void detach(size_t index)
{
    const struct unit *unit = attached.items[index];

    table_detach_slice(unit->form, unit->start, unit->end);
    attached.items[index] = attached.items[--attached.count];
}

void file_units_detach(guest_addr start, guest_addr end)
{
    for (size_t i = attached.count; i-- > 0;)
        if (attached.items[i]->start < end && attached.items[i]->end > start)
            detach(i);
}

static void forget_translations(struct file_unit *file)
{
    entries_clear(&file->unit.entries);
    shared_free(file->page_hashes);
    shared_free(file->unpublished);
    file->unit.arena = NULL;
    file->page_hashes = NULL;
    file->unpublished = NULL;
    file->translated_bytes = file->loaded_bytes = file->saved_name = file->chunks_needed = 0;
}

void file_units_flush(void)
{
    LIST_FOR_EACH(struct file_unit, file, &all, in_run)
        forget_translations(file);
    table_clear_slices();
    arenas_clear_shared();
    units_start_generation();
}

/* A unit that may be saved starts in an arena of its own, and goes on in the common one if it fills
 * that. Seldom is half of a file's code run, and its translation is about twice as long. */
void file_unit_make_room(struct unit *unit)
{
    struct file_unit *file = CONTAINER_OF(unit, struct file_unit, unit);
    size_t bytes = unit->end - unit->start;

    if (unit->arena) {
        unit->arena = &shared_arena;
        return;
    }
    file->page_hashes = shared_alloc(unit_page_count(unit) * sizeof *file->page_hashes);
    file->saved_name = unit->end <= INT32_MAX ? store_name(file) : 0;
    unit->arena = file->saved_name ? arena_carve(2 * bytes + 256 * KIB) : NULL;
    if (!unit->arena) {
        unit->arena = &shared_arena;
        file->saved_name = 0;
    } else if (store_load(file)) {
        file->unpublished = shared_alloc(bytes / CHUNK_BYTES);
        memset(file->unpublished, UNPUBLISHED_JUMPS | UNPUBLISHED_RETURNS, bytes / CHUNK_BYTES);
    }
}

static void publish_loaded(struct unit *unit, guest_addr address, enum unpublished table)
{
    struct entry *entry = entries_get(&unit->entries, address);

    if (table == UNPUBLISHED_JUMPS && entry->in_jumps && entry->lag == 0)
        unit_publish(unit, address, entry);
    if (table == UNPUBLISHED_RETURNS && entry->call_bytes)
        unit_publish_return(unit, address, entry, entry_code(entry) - landing_bytes(address));
}

static void publish_chunk(struct file_unit *file, size_t chunk, enum unpublished table)
{
    struct unit *unit = &file->unit;
    uint32_t offsets[CHUNK_BYTES];
    size_t count = 0;

    if (!(file->unpublished[chunk] & table))
        return;
    file->unpublished[chunk] &= ~table;
    for (size_t offset = chunk * CHUNK_BYTES; offset < (chunk + 1) * CHUNK_BYTES; offset += 64) {
        uint64_t present;

        memcpy(&present, &unit->entries.present[offset / 8], sizeof present);
        for (; present; present &= present - 1) {
            offsets[count] = offset + __builtin_ctzl(present);
            __builtin_prefetch(entries_home(&unit->entries, offsets[count++]));
        }
    }
    for (size_t i = 0; i < count; i++)
        publish_loaded(unit, unit->start + offsets[i], table);
}

void file_unit_publish_around(struct unit *unit, guest_addr address, enum unpublished table)
{
    struct file_unit *file = CONTAINER_OF(unit, struct file_unit, unit);
    size_t chunk = (address - unit->start) / CHUNK_BYTES;

    if (!file->unpublished || !(file->unpublished[chunk] & table))
        return;

    size_t count = 1UL << MIN(file->chunks_needed / CHUNKS_PER_DOUBLING, MOST_DOUBLINGS);
    size_t first = ALIGN_DOWN(chunk, count);

    file->chunks_needed++;
    for (chunk = first; chunk < MIN(first + count, (unit->end - unit->start) / CHUNK_BYTES);
         chunk++)
        publish_chunk(file, chunk, table);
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

static struct file_unit *create(const struct mapping *mapping)
{
    char *slice = table_new_slice(mapping->start, mapping->end);

    if (!slice)
        return NULL;

    struct file_unit *file = shared_alloc(sizeof *file);
    *file = (struct file_unit){
        .unit = {.start = mapping->start,
                 .end = mapping->end,
                 .readable_end = mapping->end,
                 .is_shared = true,
                 .entries = entries_for(mapping->start, mapping->end - mapping->start, true),
                 .form = units_form,
                 .pairs_returns = units_pair_returns()},
        .backing = mapping->backing,
        .version = mapping->version,
        .offset = mapping->offset,
        .table_slice = slice,
    };
    list_append(&all, &file->in_run);
    return file;
}

/* Smaller units, if mappings have joined. The other form of this same one stays. */
static void detach_others(const struct mapping *mapping)
{
    for (size_t i = attached.count; i-- > 0;) {
        const struct unit *unit = attached.items[i];

        if (unit->start < mapping->end && unit->end > mapping->start &&
            (unit->start != mapping->start || unit->end != mapping->end ||
             unit->form == units_form))
            detach(i);
    }
    page_units_suspend(mapping->start, mapping->end);
    units_start_generation();
}

struct unit *file_unit_attach(const struct mapping *mapping)
{
    if (!is_unchanged_file(mapping))
        return NULL;

    uint64_t key = mapping->start + units_pair_returns() + 2UL * units_form;
    struct file_unit *file = shared_map_find(&by_place, (uintptr_t)mapping->backing, key);
    bool is_new = !file || file->version != mapping->version || file->offset != mapping->offset ||
                  file->unit.end != mapping->end;

    if (is_new && !(file = create(mapping)))
        return NULL;
    detach_others(mapping);
    table_attach_slice(units_form, file->table_slice, mapping->start, mapping->end,
                       file->unit.pairs_returns);
    mapping->backing->holds_code = true;
    VECTOR_PUSH(&attached, &file->unit);
    if (is_new)
        shared_map_set(&by_place, (uintptr_t)mapping->backing, key, file);
    return &file->unit;
}

uint64_t file_unit_page_hash(guest_addr page)
{
    return fingerprint_bulk(guest_pointer(page), PAGE_BYTES) | 1;
}

void file_unit_note_translated(struct unit *unit, guest_addr start, guest_addr end)
{
    struct file_unit *file = CONTAINER_OF(unit, struct file_unit, unit);

    file->translated_bytes += end - start + 1; /* an invalid instruction has no length */
    for (guest_addr page = ALIGN_DOWN(start, PAGE_BYTES); page < end; page += PAGE_BYTES) {
        uint64_t *hash = &file->page_hashes[(page - unit->start) / PAGE_BYTES];

        if (!*hash)
            *hash = file_unit_page_hash(page);
    }
}
