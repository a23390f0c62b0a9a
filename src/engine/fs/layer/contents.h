/* The private copy of a regular file's data.
 *
 * A small file is copied whole when it is first changed, and so is any file on a file system with
 * reflinks. Otherwise the copy starts as one hole, and takes over a piece of the original only when
 * that piece is written. Until then, reads of the piece go to the original. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Lives in shared memory. */
struct contents {
    uint64_t number; /* of its file in the scratch directory */

    /* While pieces are missing. */
    uint8_t *has_piece; /* null once the copy is whole */
    int original_fd, copy_fd;
    int64_t original_bytes; /* of the original, that still count */
};

/* `host_fd` is open to read and write the new copy. An `original_fd` of -1 gives an empty one. The
 * original stays the caller's. */
struct contents *contents_create(int original_fd, int *host_fd);
void contents_destroy(struct contents *contents);

/* Before the copy is written within the range. */
void contents_fill(struct contents *contents, int64_t offset, int64_t size);

/* Before the copy is mapped. `path` is for the message that refuses too large a one. */
void contents_complete(struct contents *contents, const char *path);

void contents_note_truncated(struct contents *contents, int64_t size);

/* As `pread`, for a copy that has pieces missing. */
ssize_t contents_read(const struct contents *contents, void *buffer, size_t size, int64_t offset);

/* Copies a range to the same place in another file, and leaves its holes out. Returns 0, or -1 with
 * errno set. */
int contents_copy_range(int from_fd, int to_fd, int64_t start, int64_t end);
