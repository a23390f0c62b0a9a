/* The file is a header, the hashes of the unit's pages, the four parts of its arena, and its
 * entries. Translations refer to no address of the engine's, and the arena's references name every
 * one of the cache's or the guest's. */
#include "engine/code/saved.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/fingerprint.h"
#include "base/random.h"
#include "engine/memory/reserve.h"

struct header {
    uint64_t checksum; /* of all that follows it */
    uint32_t guest_start, cache_start, translated_bytes;
    uint32_t code_bytes, cold_bytes, site_count, reference_count, entry_capacity;
};

enum part {
    PART_HEADER,
    PART_HASHES,
    PART_CODE,
    PART_COLD,
    PART_SITES,
    PART_REFERENCES,
    PART_ENTRIES,
    PART_COUNT
};

/* Says where in memory each part of the file belongs, and gives the file's size. */
static size_t list_parts(const struct file_unit *file, struct header *header,
                         struct iovec parts[PART_COUNT])
{
    const struct arena *arena = file->unit.arena;
    size_t size = 0;

    parts[PART_HEADER] = (struct iovec){header, sizeof *header};
    parts[PART_HASHES] =
        (struct iovec){file->page_hashes, unit_page_count(&file->unit) * sizeof(uint64_t)};
    parts[PART_CODE] = (struct iovec){arena->code_start, header->code_bytes};
    parts[PART_COLD] = (struct iovec){arena->cold_start, header->cold_bytes};
    parts[PART_SITES] = (struct iovec){arena->sites, header->site_count * sizeof(struct site)};
    parts[PART_REFERENCES] =
        (struct iovec){arena->references, header->reference_count * sizeof(struct code_reference)};
    parts[PART_ENTRIES] =
        (struct iovec){file->unit.entries.slots, header->entry_capacity * sizeof(struct entry)};
    for (int part = 0; part < PART_COUNT; part++)
        size += parts[part].iov_len;
    return size;
}

static uint64_t checksum_of(const struct iovec parts[PART_COUNT])
{
    struct header header = *(const struct header *)parts[PART_HEADER].iov_base;

    header.checksum = 0;

    uint64_t checksum = fingerprint_add(0, &header, sizeof header);
    for (int part = PART_HASHES; part < PART_COUNT; part++)
        checksum =
            random_mix(checksum) ^ fingerprint_bulk(parts[part].iov_base, parts[part].iov_len);
    return checksum;
}

static bool read_part(int host_fd, struct iovec part)
{
    reserve_populate(part.iov_base, part.iov_len);
    return read(host_fd, part.iov_base, part.iov_len) == (ssize_t)part.iov_len;
}

static bool has_same_pages(const struct file_unit *file)
{
    for (size_t page = 0; page < unit_page_count(&file->unit); page++)
        if (file->page_hashes[page] &&
            file->page_hashes[page] != file_unit_page_hash(file->unit.start + page * PAGE_BYTES))
            return false;
    return true;
}

static bool load(struct file_unit *file, int host_fd)
{
    struct unit *unit = &file->unit;
    struct header header;
    struct iovec parts[PART_COUNT];
    struct stat status;

    if (fstat(host_fd, &status) || read(host_fd, &header, sizeof header) != sizeof header ||
        list_parts(file, &header, parts) != (size_t)status.st_size ||
        !read_part(host_fd, parts[PART_HASHES]) || !has_same_pages(file))
        return false;
    arena_fill(unit->arena, header.code_bytes, header.cold_bytes, header.site_count,
               header.reference_count);
    if (!arena_has_room(unit->arena))
        return false;
    entries_allocate(&unit->entries, header.entry_capacity);
    parts[PART_ENTRIES].iov_base = unit->entries.slots;
    for (int part = PART_CODE; part < PART_COUNT; part++)
        if (!read_part(host_fd, parts[part]))
            return false;

    int32_t cache_shift = (int32_t)((uintptr_t)unit->arena->code_start - header.cache_start);
    if (checksum_of(parts) != header.checksum ||
        !arena_relocate(unit->arena, cache_shift, (int32_t)(unit->start - header.guest_start)))
        return false;
    entries_adopt(&unit->entries, cache_shift);
    file->translated_bytes = file->loaded_bytes = header.translated_bytes;
    return true;
}

bool saved_load(struct file_unit *file, int host_fd)
{
    if (load(file, host_fd))
        return true;
    memset(file->page_hashes, 0, unit_page_count(&file->unit) * sizeof *file->page_hashes);
    arena_clear(file->unit.arena);
    entries_clear(&file->unit.entries);
    return false;
}

bool saved_write(const struct file_unit *file, int host_fd)
{
    const struct arena *arena = file->unit.arena;
    struct iovec parts[PART_COUNT];
    struct header header = {
        .guest_start = file->unit.start,
        .cache_start = (uintptr_t)arena->code_start,
        .translated_bytes = file->translated_bytes,
        .code_bytes = arena->code - arena->code_start,
        .cold_bytes = arena->cold - arena->cold_start,
        .site_count = arena->site_count,
        .reference_count = arena->reference_count,
        .entry_capacity = file->unit.entries.capacity,
    };
    size_t size = list_parts(file, &header, parts);

    header.checksum = checksum_of(parts);
    return writev(host_fd, parts, PART_COUNT) == (ssize_t)size;
}
