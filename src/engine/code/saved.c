/* The file is a header, the three parts of the shared arena, and for each unit a `saved_unit`, its
 * page hashes and its entries. Translations refer to no address of the engine's, only to the
 * cache's and the guest's, which are the same in every run. */
#include "engine/code/saved.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "engine/code/table.h"
#include "engine/memory/shared.h"

/* Less guest code than this is translated about as fast as it is saved. */
#define WORTH_SAVING_BYTES (128 * KIB)

struct header {
    uint64_t checksum; /* of all that follows it */
    uint64_t code_bytes, cold_bytes, site_count;
    uint64_t translated_bytes; /* also of units that have been dropped, whose code is still there */
    uint64_t unit_count;
};

struct saved_unit {
    guest_addr start, end;
    uint64_t pairs_returns, translated_bytes, entry_count;
};

static const char *saved_units;
static struct header loaded;
static RUN_SHARED bool *adopted;
static RUN_SHARED uint64_t adopted_bytes;
static RUN_SHARED bool is_forgotten;

static size_t padded(size_t size)
{
    return ALIGN_UP(size, sizeof(uint64_t));
}

static uint64_t checksum_of(const char *file, size_t size)
{
    return fingerprint_bulk(file + sizeof(uint64_t), size - sizeof(uint64_t));
}

static const char *restore(void *to, const char *from, size_t size)
{
    madvise(to, size, MADV_POPULATE_WRITE); /* only for speed */
    memcpy(to, from, size);
    return from + padded(size);
}

void saved_load(int host_fd)
{
    struct stat status;
    struct arena *arena = &shared_arena;

    if (fstat(host_fd, &status) || (size_t)status.st_size < sizeof loaded)
        return;

    char *file = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, host_fd, 0);
    if (file == MAP_FAILED)
        return;
    if (((const struct header *)file)->checksum != checksum_of(file, status.st_size)) {
        munmap(file, status.st_size);
        return;
    }
    loaded = *(const struct header *)file;
    arena_fill(arena, loaded.code_bytes, loaded.cold_bytes, loaded.site_count);

    const char *next = restore(arena->code_start, file + sizeof loaded, loaded.code_bytes);
    next = restore(arena->cold_start, next, loaded.cold_bytes);
    saved_units = restore(arena->sites, next, loaded.site_count * sizeof *arena->sites);
    adopted = shared_alloc(loaded.unit_count);
    munmap(file, ALIGN_DOWN((size_t)(saved_units - file), PAGE_BYTES));
}

static const uint64_t *hashes_of(const struct saved_unit *saved)
{
    return (const uint64_t *)(saved + 1);
}

static const struct entry *entries_of(const struct saved_unit *saved)
{
    return (const struct entry *)(hashes_of(saved) + (saved->end - saved->start) / PAGE_BYTES);
}

static bool matches(const struct saved_unit *saved, const struct unit *unit)
{
    if (saved->start != unit->start || saved->end != unit->end ||
        saved->pairs_returns != unit->pairs_returns)
        return false;
    for (size_t page = 0; page < unit_page_count(unit); page++)
        if (hashes_of(saved)[page] &&
            hashes_of(saved)[page] != file_unit_page_hash(unit->start + page * PAGE_BYTES))
            return false;
    return true;
}

static void adopt_entry(struct unit *unit, const struct entry *saved)
{
    guest_addr address = unit->start + (uint32_t)(saved->key - unit->start);
    struct entry *entry = entries_set(&unit->entries, address, entry_code(saved), saved->lag);

    entry->call_bytes = saved->call_bytes;
    entry->has_prologue = saved->has_prologue;
    if (saved->in_jumps && saved->lag == 0)
        unit_publish(unit, address, entry);
    if (saved->call_bytes)
        unit_publish_return(unit, address, entry, entry_code(entry) - landing_bytes(address));
}

void saved_adopt(struct file_unit *file)
{
    const struct saved_unit *saved = (const struct saved_unit *)saved_units;
    struct unit *unit = &file->unit;

    for (uint64_t i = 0; i < loaded.unit_count && !is_forgotten; i++) {
        /* Once only: two units with the same code would each link it to their own new code. */
        if (!adopted[i] && matches(saved, unit)) {
            adopted[i] = true;
            adopted_bytes += file->translated_bytes = saved->translated_bytes;
            memcpy(file->page_hashes, hashes_of(saved), unit_page_count(unit) * sizeof(uint64_t));
            entries_reserve(&unit->entries, saved->entry_count);
            for (uint64_t entry = 0; entry < saved->entry_count; entry++)
                adopt_entry(unit, &entries_of(saved)[entry]);
            return;
        }
        saved = (const struct saved_unit *)(entries_of(saved) + saved->entry_count);
    }
}

void saved_forget(void)
{
    is_forgotten = true;
}

static uint64_t new_bytes(void)
{
    uint64_t bytes = 0;

    LIST_FOR_EACH(struct file_unit, file, file_units_all(), in_run)
        bytes += file->translated_bytes;
    return bytes - adopted_bytes;
}

enum saved_verdict saved_verdict(void)
{
    if (is_forgotten || adopted_bytes < loaded.translated_bytes / 4 * 3)
        return SAVED_REMOVE;
    return new_bytes() < WORTH_SAVING_BYTES ? SAVED_KEEP : SAVED_REPLACE;
}

static bool write_part(int host_fd, const void *bytes, size_t size)
{
    return write(host_fd, bytes, padded(size)) == (ssize_t)padded(size);
}

static int compare_entries(const void *one, const void *other)
{
    uint32_t first = ((const struct entry *)one)->key, second = ((const struct entry *)other)->key;

    return (first > second) - (first < second);
}

/* Ruins the unit's map. In order of address, the entries fill the tables a page at a time. */
static bool write_unit(int host_fd, struct file_unit *file)
{
    struct unit *unit = &file->unit;
    struct entry *entries = unit->entries.slots;
    struct saved_unit saved = {unit->start, unit->end, unit->pairs_returns, file->translated_bytes,
                               0};

    for (uint32_t i = 0; i < unit->entries.capacity; i++)
        if (entries[i].translation)
            entries[saved.entry_count++] = entries[i];
    if (saved.entry_count)
        qsort(entries, saved.entry_count, sizeof *entries, compare_entries);
    return write_part(host_fd, &saved, sizeof saved) &&
           write_part(host_fd, file->page_hashes, unit_page_count(unit) * sizeof(uint64_t)) &&
           write_part(host_fd, entries, saved.entry_count * sizeof *entries);
}

static bool write_checksum(int host_fd)
{
    size_t size = lseek(host_fd, 0, SEEK_CUR);
    char *file = mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, host_fd, 0);

    if (file == MAP_FAILED)
        return false;

    uint64_t checksum = checksum_of(file, size);
    munmap(file, size);
    return pwrite(host_fd, &checksum, sizeof checksum, 0) == sizeof checksum;
}

bool saved_write(int host_fd)
{
    const struct arena *arena = &shared_arena;
    struct header header = {
        .code_bytes = arena->code - arena->code_start,
        .cold_bytes = arena->cold - arena->cold_start,
        .site_count = arena->site_count,
        .translated_bytes = loaded.translated_bytes + new_bytes(),
    };

    LIST_FOR_EACH(struct file_unit, file, file_units_all(), in_run)
        header.unit_count++;

    bool written = write_part(host_fd, &header, sizeof header) &&
                   write_part(host_fd, arena->code_start, header.code_bytes) &&
                   write_part(host_fd, arena->cold_start, header.cold_bytes) &&
                   write_part(host_fd, arena->sites, header.site_count * sizeof *arena->sites);
    LIST_FOR_EACH(struct file_unit, file, file_units_all(), in_run)
        written = written && write_unit(host_fd, file);
    return written && write_checksum(host_fd);
}
