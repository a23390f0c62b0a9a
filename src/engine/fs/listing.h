/* A directory's entries, read whole and sorted by name, so that the host's order never shows. */
#pragma once

#include <stdbool.h>

#include "engine/io/file.h"

struct listing_entry {
    uint64_t inode;
    char *name;
    uint8_t type; /* DT_* */
};

/* Lives in shared memory. Zeroed memory is a listing that has not been read. */
struct listing {
    struct listing_entry *entries;
    size_t count, capacity;
    size_t position;
};

void listing_add(struct listing *listing, const char *name, uint64_t inode, uint8_t type);

/* Sorts, and keeps one entry of each name. */
void listing_finish(struct listing *listing);

/* Whether a read has to fill it first: it is read anew after a rewind. */
bool listing_is_stale(const struct listing *listing);

/* Forgets the entries, but not the position. */
void listing_clear(struct listing *listing);

/* As `getdents64`, or the older `getdents`. */
long listing_read(struct listing *listing, guest_addr buffer, size_t size, bool old_layout);
long listing_seek(struct listing *listing, int64_t offset, int whence);
