#include "engine/fs/layer/contents.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/fs.h>

#include "base/macros.h"
#include "engine/fs/host.h"
#include "engine/fs/layer/scratch.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"

#define PIECE_BYTES ((int64_t)(64 * KIB))
#define COPIED_AT_ONCE_BYTES (4 * PIECE_BYTES)
#define LARGEST_MAPPED_BYTES (4 * GIB)

static int copy_data(int from_fd, int to_fd, int64_t start, int64_t end)
{
    static char buffer[PIECE_BYTES];

    while (start < end) {
        ssize_t size = pread(from_fd, buffer, MIN(PIECE_BYTES, end - start), start);

        if (size <= 0 || (size = pwrite(to_fd, buffer, size, start)) < 0)
            return (int)size;
        start += size;
    }
    return 0;
}

int contents_copy_range(int from_fd, int to_fd, int64_t start, int64_t end)
{
    if (end - start <= COPIED_AT_ONCE_BYTES)
        return copy_data(from_fd, to_fd, start, end);

    off_t position = lseek(from_fd, 0, SEEK_CUR);
    int result = 0;

    while (result == 0 && start < end && (start = lseek(from_fd, start, SEEK_DATA)) >= 0) {
        int64_t hole = lseek(from_fd, start, SEEK_HOLE);

        result = copy_data(from_fd, to_fd, start, MIN(hole, end));
        start = hole;
    }
    if (start < 0 && errno != ENXIO)
        result = -1;
    lseek(from_fd, position, SEEK_SET);
    return result;
}

/* The guest is told nothing: it has asked for no copy. */
static long must(long result)
{
    if ((result = scratch_result(result)) < 0)
        outcome_refuse("cannot make a private copy of a file that the program changes: %s",
                       strerror((int)-result));
    return result;
}

struct contents *contents_create(int original_fd, int *host_fd)
{
    struct contents *contents = shared_alloc(sizeof *contents);
    struct stat status;

    contents->number = scratch_create(host_fd);
    if (original_fd < 0 || ioctl(*host_fd, FICLONE, original_fd) == 0)
        return contents;
    must(fstat(original_fd, &status));
    if (status.st_size <= COPIED_AT_ONCE_BYTES) {
        must(copy_data(original_fd, *host_fd, 0, status.st_size));
        return contents;
    }
    must(ftruncate(*host_fd, status.st_size));
    contents->has_piece = shared_alloc(status.st_size / PIECE_BYTES / 8 + 1);
    contents->original_bytes = status.st_size;
    contents->original_fd = (int)must(fcntl(original_fd, F_DUPFD_CLOEXEC, 0));
    contents->copy_fd = (int)must(fcntl(*host_fd, F_DUPFD_CLOEXEC, 0));
    return contents;
}

static void forget_original(struct contents *contents)
{
    if (!contents->has_piece)
        return;
    close(contents->original_fd);
    close(contents->copy_fd);
    shared_free(contents->has_piece);
    contents->has_piece = NULL;
    contents->original_bytes = 0;
}

void contents_destroy(struct contents *contents)
{
    forget_original(contents);
    scratch_remove(contents->number);
    shared_free(contents);
}

static bool is_missing(const struct contents *contents, int64_t offset)
{
    int64_t piece = offset / PIECE_BYTES;

    return offset < contents->original_bytes && !(contents->has_piece[piece / 8] >> piece % 8 & 1);
}

/* The end of the run of pieces from `offset` that are all missing, or all there; `limit` at most.
 */
static int64_t end_of_run(const struct contents *contents, int64_t offset, int64_t limit)
{
    bool missing = is_missing(contents, offset);
    int64_t end = ALIGN_DOWN(offset, PIECE_BYTES) + PIECE_BYTES;

    if (offset >= contents->original_bytes)
        return limit;
    while (end < MIN(limit, contents->original_bytes) && is_missing(contents, end) == missing)
        end += PIECE_BYTES;
    return MIN(MIN(end, limit), missing ? contents->original_bytes : INT64_MAX);
}

void contents_fill(struct contents *contents, int64_t offset, int64_t size)
{
    if (offset >= contents->original_bytes)
        return;

    int64_t limit = ALIGN_UP(offset + MIN(size, contents->original_bytes - offset), PIECE_BYTES);

    for (int64_t start = ALIGN_DOWN(offset, PIECE_BYTES), end; start < limit; start = end) {
        end = end_of_run(contents, start, limit);
        if (!is_missing(contents, start))
            continue;
        must(contents_copy_range(contents->original_fd, contents->copy_fd, start, end));
        for (int64_t piece = start / PIECE_BYTES; piece * PIECE_BYTES < end; piece++)
            contents->has_piece[piece / 8] |= 1 << piece % 8;
    }
}

void contents_complete(struct contents *contents, const char *path)
{
    struct stat status;

    if (!contents->has_piece)
        return;
    must(fstat(contents->original_fd, &status));
    if ((uint64_t)MIN(status.st_blocks * S_BLKSIZE, contents->original_bytes) >
        LARGEST_MAPPED_BYTES)
        outcome_refuse("the program maps and changes '%s', so all of it would have to be copied, "
                       "which is refused above %llu GiB; give it --write, or put it with TMPDIR on "
                       "one file system that has reflinks",
                       path, LARGEST_MAPPED_BYTES / GIB);
    contents_fill(contents, 0, INT64_MAX);
    forget_original(contents);
}

void contents_note_truncated(struct contents *contents, int64_t size)
{
    contents->original_bytes = MIN(contents->original_bytes, size);
    if (size == 0)
        forget_original(contents);
}

ssize_t contents_read(const struct contents *contents, void *buffer, size_t size, int64_t offset)
{
    int64_t at = offset, limit = offset + (int64_t)size;

    while (at < limit) {
        ssize_t got =
            pread(is_missing(contents, at) ? contents->original_fd : contents->copy_fd,
                  (char *)buffer + (at - offset), end_of_run(contents, at, limit) - at, at);

        if (got <= 0)
            return at > offset ? at - offset : got;
        at += got;
    }
    return at - offset;
}
