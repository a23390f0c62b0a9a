#include "engine/fs/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/io/pipe.h"
#include "engine/net/socket.h"

enum {
    CHUNK_BYTES = 64 * KIB,
};

static bool socket_is_unix(const struct file *file)
{
    const struct socket *socket = socket_from_file((struct file *)file);

    return socket && socket->family == AF_UNIX;
}

/* Between two pipes, either one's flag holds for both. A Unix socket heeds the call's own flag too.
 */
static bool is_nonblocking(const struct copy *copy, const struct file *file)
{
    const struct file *from = copy->from.file, *to = copy->to.file;

    if (file_is_pipe(from) && file_is_pipe(to) && (from->flags | to->flags) & O_NONBLOCK)
        return true;
    return file->flags & O_NONBLOCK ||
           (copy->pipes_do_not_block &&
            (file_is_pipe(file) || (file == from && socket_is_unix(file))));
}

/* Whether reading ahead leaves the data where it was. */
static bool can_peek(const struct file *file)
{
    return file_is_pipe(file) || file->ops->seek;
}

static long read_ahead(const struct copy *copy, char *chunk, size_t size)
{
    struct file *file = copy->from.file;
    struct transfer transfer;
    struct iovec part;

    transfer_from_engine(&transfer, &part, chunk, size);
    transfer.nonblocking = is_nonblocking(copy, file);
    if (file_is_pipe(file))
        return pipe_peek(file, &transfer);
    if (file->ops->seek)
        transfer.offset = copy->from.offset >= 0 ? copy->from.offset : file_seek(file, 0, SEEK_CUR);
    return file->ops->read(file, &transfer);
}

static long write_chunk(const struct copy *copy, char *chunk, size_t size)
{
    struct file *file = copy->to.file;
    struct transfer transfer;
    struct iovec part;

    transfer_from_engine(&transfer, &part, chunk, size);
    transfer.nonblocking = is_nonblocking(copy, file) && can_peek(copy->from.file);
    transfer.offset = copy->to.offset;
    return file->ops->write(file, &transfer);
}

static void advance(struct copy *copy, size_t size)
{
    struct file *source = copy->from.file;

    if (copy->to.offset >= 0)
        copy->to.offset += size;
    if (copy->from.offset >= 0)
        copy->from.offset += size;
    else if (source->ops->seek)
        file_seek(source, size, SEEK_CUR);
    else if (file_is_pipe(source) && !copy->keeps_source)
        pipe_discard(source, size);
}

static long copy_chunk(struct copy *copy, size_t size)
{
    char chunk[CHUNK_BYTES];
    struct file *destination = copy->to.file;
    long result = size;

    if (file_is_pipe(destination))
        result = pipe_wait_for_room(destination, is_nonblocking(copy, destination));
    if (result > 0)
        result = read_ahead(copy, chunk, MIN(size, (size_t)result));
    if (result > 0)
        result = write_chunk(copy, chunk, result);
    if (result > 0)
        advance(copy, result);
    return result;
}

long copy_run(struct copy *copy)
{
    struct file *from = copy->from.file, *to = copy->to.file;
    size_t size = MIN(copy->size, TRANSFER_LIMIT_BYTES), done = 0;
    long result = 0;

    if (!from->ops->read || !to->ops->write)
        return -EINVAL;
    file_hold(from);
    file_hold(to);
    while (done < size && (result = copy_chunk(copy, MIN(size - done, CHUNK_BYTES))) > 0) {
        done += result;
        /* Going on would wait for a channel, with data already moved. */
        if (result < CHUNK_BYTES || !from->ops->seek || file_is_pipe(to))
            break;
    }
    file_release(from);
    file_release(to);
    return done ? (long)done : result;
}
