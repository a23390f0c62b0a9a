#include "engine/fs/listing.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/memory/shared.h"

void listing_add(struct listing *listing, const char *name, uint64_t inode, uint8_t type)
{
    if (listing->count == listing->capacity) {
        listing->capacity = listing->capacity * 2 + 16;
        listing->entries =
            shared_realloc(listing->entries, listing->capacity * sizeof *listing->entries);
    }
    listing->entries[listing->count++] = (struct listing_entry){inode, shared_strdup(name), type};
}

static int rank(const char *name)
{
    return strcmp(name, ".") == 0 ? 0 : strcmp(name, "..") == 0 ? 1 : 2;
}

static int compare_entries(const void *left, const void *right)
{
    const char *one = ((const struct listing_entry *)left)->name;
    const char *other = ((const struct listing_entry *)right)->name;
    int difference = rank(one) - rank(other);

    return difference ? difference : strcmp(one, other);
}

void listing_finish(struct listing *listing)
{
    size_t kept = 0;

    if (listing->count == 0)
        return;
    qsort(listing->entries, listing->count, sizeof *listing->entries, compare_entries);
    for (size_t i = 0; i < listing->count; i++) {
        if (kept > 0 && strcmp(listing->entries[kept - 1].name, listing->entries[i].name) == 0)
            shared_free(listing->entries[i].name);
        else
            listing->entries[kept++] = listing->entries[i];
    }
    listing->count = kept;
}

bool listing_is_stale(const struct listing *listing)
{
    return listing->position == 0 || !listing->entries;
}

void listing_clear(struct listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        shared_free(listing->entries[i].name);
    shared_free(listing->entries);
    *listing = (struct listing){.position = listing->position};
}

/* The old layout has the name where the new has the type, and the type in its last byte. */
static size_t format_record(const struct listing *listing, struct dirent64 *record, bool old_layout)
{
    const struct listing_entry *entry = &listing->entries[listing->position];
    size_t length = strlen(entry->name);
    size_t size = ALIGN_UP(offsetof(struct dirent64, d_name) + length + 1, sizeof(uint64_t));
    char *bytes = memset(record, 0, size);

    record->d_ino = entry->inode;
    record->d_off = listing->position + 1;
    record->d_reclen = size;
    bytes[old_layout ? size - 1 : offsetof(struct dirent64, d_type)] = entry->type;
    memcpy(bytes + offsetof(struct dirent64, d_name) - old_layout, entry->name, length);
    return size;
}

long listing_read(struct listing *listing, guest_addr buffer, size_t size, bool old_layout)
{
    size_t done = 0;

    for (; listing->position < listing->count; listing->position++) {
        /* Some file systems have names beyond NAME_MAX. */
        _Alignas(struct dirent64) char record[sizeof(struct dirent64) + PATH_MAX];
        size_t record_size = format_record(listing, (struct dirent64 *)record, old_layout);

        if (record_size > size - done)
            return done ? (long)done : -EINVAL;
        if (!guest_write(buffer + done, record, record_size))
            return done ? (long)done : -EFAULT;
        done += record_size;
    }
    return done;
}

long listing_seek(struct listing *listing, int64_t offset, int whence)
{
    int64_t start = whence == SEEK_CUR ? listing->position : whence == SEEK_END ? INT32_MAX : 0;

    if (whence > SEEK_END || __builtin_add_overflow(start, offset, &offset) || offset < 0)
        return -EINVAL;
    listing->position = offset;
    return offset;
}
