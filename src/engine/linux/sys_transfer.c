/* Reading, writing and copying through descriptors of any kind. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "engine/fs/copy.h"
#include "engine/io/descriptors.h"
#include "engine/io/pipe.h"
#include "engine/linux/handlers.h"

enum direction {
    READING,
    WRITING,
};

static long check_transfer(const struct file *file, enum direction direction,
                           const struct transfer *transfer)
{
    if (!file)
        return -EBADF;
    if (transfer->offset >= 0 && !file->ops->seek)
        return -ESPIPE;
    if (!(direction == WRITING ? file_is_writable(file) : file_is_readable(file)))
        return -EBADF;
    if (transfer->offset > INT64_MAX - (int64_t)transfer->size)
        return -EINVAL;
    return (direction == WRITING ? file->ops->write : file->ops->read) ? 0 : -EINVAL;
}

static long run_transfer(int fd, enum direction direction, struct transfer *transfer)
{
    struct file *file = descriptor_file(fd);
    long result = check_transfer(file, direction, transfer);

    if (result)
        return result;
    transfer->nonblocking |= (file->flags & O_NONBLOCK) != 0;
    file_hold(file);
    result = (direction == WRITING ? file->ops->write : file->ops->read)(file, transfer);
    file_release(file);
    return result;
}

static long transfer_buffer(int fd, enum direction direction, guest_addr buffer, size_t size,
                            int64_t offset)
{
    struct transfer transfer;
    struct iovec part;

    if (!guest_is_user_range(buffer, size))
        return descriptor_file(fd) ? -EFAULT : -EBADF;
    transfer_from_buffer(&transfer, &part, buffer, size);
    transfer.offset = offset;
    return run_transfer(fd, direction, &transfer);
}

static long transfer_vector(int fd, enum direction direction, guest_addr vector, uint64_t count,
                            int64_t offset, int flags)
{
    struct iovec parts[IOV_MAX];
    struct transfer transfer;
    struct file *file = descriptor_file(fd);
    struct stat status;

    if (offset < -1)
        return -EINVAL;
    long error = file ? transfer_from_vector(&transfer, parts, vector, count) : -EBADF;

    if (error)
        return error;
    if (flags & ~(RWF_HIPRI | RWF_DSYNC | RWF_SYNC | RWF_NOWAIT | RWF_APPEND))
        return -EOPNOTSUPP;
    transfer.offset = offset;
    transfer.nonblocking = flags & RWF_NOWAIT;
    if (transfer.size == 0)
        return check_transfer(file, direction, &transfer);
    if (direction == WRITING && flags & RWF_APPEND && S_ISREG(file->mode)) {
        if (offset < 0)
            file_seek(file, 0, SEEK_END);
        else if (file_stat(file, &status) == 0)
            transfer.offset = status.st_size;
    }
    return run_transfer(fd, direction, &transfer);
}

long sys_read(int fd, guest_addr buffer, size_t size)
{
    return transfer_buffer(fd, READING, buffer, size, -1);
}

long sys_write(int fd, guest_addr buffer, size_t size)
{
    return transfer_buffer(fd, WRITING, buffer, size, -1);
}

long sys_pread64(int fd, guest_addr buffer, size_t size, int64_t offset)
{
    return offset < 0 ? -EINVAL : transfer_buffer(fd, READING, buffer, size, offset);
}

long sys_pwrite64(int fd, guest_addr buffer, size_t size, int64_t offset)
{
    return offset < 0 ? -EINVAL : transfer_buffer(fd, WRITING, buffer, size, offset);
}

long sys_readv(int fd, guest_addr vector, uint64_t count)
{
    return transfer_vector(fd, READING, vector, count, -1, 0);
}

long sys_writev(int fd, guest_addr vector, uint64_t count)
{
    return transfer_vector(fd, WRITING, vector, count, -1, 0);
}

long sys_preadv(int fd, guest_addr vector, uint64_t count, int64_t offset)
{
    return offset < 0 ? -EINVAL : transfer_vector(fd, READING, vector, count, offset, 0);
}

long sys_pwritev(int fd, guest_addr vector, uint64_t count, int64_t offset)
{
    return offset < 0 ? -EINVAL : transfer_vector(fd, WRITING, vector, count, offset, 0);
}

long sys_preadv2(int fd, guest_addr vector, uint64_t count, int64_t offset, uint64_t high_half,
                 int flags)
{
    (void)high_half;
    return transfer_vector(fd, READING, vector, count, offset, flags);
}

long sys_pwritev2(int fd, guest_addr vector, uint64_t count, int64_t offset, uint64_t high_half,
                  int flags)
{
    (void)high_half;
    return transfer_vector(fd, WRITING, vector, count, offset, flags);
}

long sys_lseek(int fd, int64_t offset, int whence)
{
    struct file *file = descriptor_file(fd);

    return file ? file_seek(file, offset, whence) : -EBADF;
}

/* `offset_address` may be 0, for the file's position. */
static long open_end(struct copy_end *end, int fd, enum direction direction,
                     guest_addr offset_address)
{
    *end = (struct copy_end){.file = descriptor_file(fd), .offset = -1};
    if (!end->file ||
        !(direction == WRITING ? file_is_writable(end->file) : file_is_readable(end->file)))
        return -EBADF;
    if (!offset_address)
        return 0;
    if (!end->file->ops->seek)
        return -ESPIPE;
    if (!guest_read(offset_address, &end->offset, sizeof end->offset))
        return -EFAULT;
    return end->offset < 0 ? -EINVAL : 0;
}

static long open_ends(struct copy *copy, int from_fd, guest_addr from_offset, int to_fd,
                      guest_addr to_offset)
{
    long error = open_end(&copy->from, from_fd, READING, from_offset);

    return error ? error : open_end(&copy->to, to_fd, WRITING, to_offset);
}

static long copy_and_store(struct copy *copy, guest_addr from_offset, guest_addr to_offset)
{
    long result = copy_run(copy);

    if ((from_offset && !guest_write(from_offset, &copy->from.offset, sizeof(int64_t))) ||
        (to_offset && !guest_write(to_offset, &copy->to.offset, sizeof(int64_t))))
        return -EFAULT;
    return result;
}

static bool is_fifo(const struct copy_end *end)
{
    return S_ISFIFO(end->file->mode);
}

long sys_sendfile(int to_fd, int from_fd, guest_addr offset, size_t size)
{
    struct copy copy = {.size = size};
    long error = open_ends(&copy, from_fd, offset, to_fd, 0);

    if (error)
        return error;
    if (size > SSIZE_MAX || S_ISDIR(copy.from.file->mode) || is_fifo(&copy.from) ||
        (!is_fifo(&copy.to) && (!copy.from.file->ops->seek || copy.to.file->flags & O_APPEND)))
        return -EINVAL;
    return copy_and_store(&copy, offset, 0);
}

static long check_splice(struct copy *copy, unsigned flags)
{
    const struct file *from = copy->from.file, *to = copy->to.file;

    if (flags & ~(SPLICE_F_MOVE | SPLICE_F_NONBLOCK | SPLICE_F_MORE | SPLICE_F_GIFT))
        return -EINVAL;
    if ((!is_fifo(&copy->from) && !is_fifo(&copy->to)) || S_ISDIR(from->mode) ||
        (!is_fifo(&copy->to) && to->flags & O_APPEND))
        return -EINVAL;
    copy->pipes_do_not_block = flags & SPLICE_F_NONBLOCK;
    return file_is_pipe(from) && file_is_pipe(to) && pipe_is_same(from, to) ? -EINVAL : 0;
}

long sys_splice(int from_fd, guest_addr from_offset, int to_fd, guest_addr to_offset, size_t size,
                unsigned flags)
{
    struct copy copy = {.size = size};

    if (size == 0)
        return 0;
    long error = open_ends(&copy, from_fd, from_offset, to_fd, to_offset);

    if (error || (error = check_splice(&copy, flags)))
        return error;
    return copy_and_store(&copy, from_offset, to_offset);
}

long sys_tee(int from_fd, int to_fd, size_t size, unsigned flags)
{
    struct copy copy = {.size = size, .keeps_source = true};

    if (size == 0)
        return 0;
    long error = open_ends(&copy, from_fd, 0, to_fd, 0);

    if (error || (error = check_splice(&copy, flags)))
        return error;
    return file_is_pipe(copy.from.file) && is_fifo(&copy.to) ? copy_run(&copy) : -EINVAL;
}

long sys_vmsplice(int fd, guest_addr vector, uint64_t count, unsigned flags)
{
    const struct file *file = descriptor_file(fd);

    if (!file || !S_ISFIFO(file->mode))
        return -EBADF;
    return transfer_vector(fd, file_is_writable(file) ? WRITING : READING, vector, count, -1,
                           flags & SPLICE_F_NONBLOCK ? RWF_NOWAIT : 0);
}

static int64_t start_of(const struct copy_end *end)
{
    return end->offset >= 0 ? end->offset : file_seek(end->file, 0, SEEK_CUR);
}

static bool overlaps_itself(const struct copy *copy)
{
    struct stat status;

    if (copy->from.file->inode != copy->to.file->inode || file_stat(copy->from.file, &status) < 0)
        return false;
    int64_t from = start_of(&copy->from), to = start_of(&copy->to);
    uint64_t size = MIN(copy->size, (uint64_t)MAX(status.st_size - from, 0));

    return (uint64_t)DISTANCE(from, to) < size;
}

long sys_copy_file_range(int from_fd, guest_addr from_offset, int to_fd, guest_addr to_offset,
                         size_t size, unsigned flags)
{
    struct copy copy = {.size = size};
    long error = open_ends(&copy, from_fd, from_offset, to_fd, to_offset);

    if (error)
        return error == -ESPIPE ? -EINVAL : error;
    if (S_ISDIR(copy.from.file->mode))
        return -EISDIR;
    if (flags || !S_ISREG(copy.from.file->mode) || !S_ISREG(copy.to.file->mode))
        return -EINVAL;
    if (copy.to.file->flags & O_APPEND)
        return -EBADF;
    if (copy.from.file->device != copy.to.file->device)
        return -EXDEV;
    return overlaps_itself(&copy) ? -EINVAL : copy_and_store(&copy, from_offset, to_offset);
}
