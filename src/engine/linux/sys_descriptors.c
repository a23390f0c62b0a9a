/* Descriptors themselves, and what is asked of an open file besides its data. */
#include <linux/close_range.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/fs/host.h"
#include "engine/fs/host_file.h"
#include "engine/io/async.h"
#include "engine/io/descriptors.h"
#include "engine/io/locks.h"
#include "engine/linux/handlers.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/sched/flight.h"
#include "engine/task/process.h"

enum {
    MEMFD_NAME_BYTES = 250,
};

long sys_close(int fd)
{
    return descriptor_close(fd);
}

long sys_close_range(unsigned first, unsigned last, unsigned flags)
{
    if (first > last || flags & ~(CLOSE_RANGE_UNSHARE | CLOSE_RANGE_CLOEXEC))
        return -EINVAL;
    if (flags & CLOSE_RANGE_UNSHARE)
        descriptors_unshare();
    last = MIN(last, descriptors_size(current->descriptors) - 1U);
    for (unsigned fd = first; fd <= last; fd++) {
        if (!(flags & CLOSE_RANGE_CLOEXEC))
            descriptor_close(fd);
        else if (descriptor_file_or_path(fd))
            descriptors_set_close_on_exec(current->descriptors, fd, true);
    }
    return 0;
}

long sys_dup(int fd)
{
    struct file *file = descriptor_file_or_path(fd);

    return file ? descriptor_install(file_hold(file), false) : -EBADF;
}

long sys_dup3(int fd, int new_fd, int flags)
{
    struct file *file = descriptor_file_or_path(fd);

    if (flags & ~O_CLOEXEC || fd == new_fd)
        return -EINVAL;
    if (!file || new_fd < 0 || new_fd >= descriptor_limit())
        return -EBADF;
    descriptors_put(current->descriptors, new_fd, file_hold(file), flags & O_CLOEXEC);
    return new_fd;
}

long sys_dup2(int fd, int new_fd)
{
    if (fd == new_fd)
        return descriptor_file_or_path(fd) ? fd : -EBADF;
    return sys_dup3(fd, new_fd, 0);
}

static long set_status_flags(struct file *file, int fd, int flags)
{
    const int settable = O_APPEND | O_NONBLOCK | O_DIRECT | O_NOATIME;
    struct host_file *host = host_file_of(file);
    int changed = file->flags ^ flags;

    if (flags & O_DIRECT && !S_ISREG(file->mode) && !S_ISFIFO(file->mode))
        return -EINVAL;
    if (changed & O_APPEND) /* which decides whether the calls that end flights are local */
        flights_land_all();

    long error = host && changed & O_APPEND ? host_file_set_append(host, flags & O_APPEND) : 0;

    if (error)
        return error;
    file->flags ^= changed & settable;
    if (changed & O_ASYNC && file->ops->poll)
        async_enable(file, fd, flags & O_ASYNC);
    return 0;
}

static long control_file(struct file *file, int fd, int command, uint64_t argument)
{
    switch (command) {
    case F_SETFL:
        return set_status_flags(file, fd, argument);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return locks_fcntl(file, command, argument);
    case F_SETOWN:
    case F_GETOWN:
    case F_SETOWN_EX:
    case F_GETOWN_EX:
    case F_SETSIG:
    case F_GETSIG:
        return async_fcntl(file, command, argument);
    case F_GETLEASE:
        return F_UNLCK;
    case F_SETLEASE:
    case F_NOTIFY:
        caveat(CAVEAT_UNMODELLED_CALL, "the program used fcntl %s, which failed with EINVAL",
               command == F_NOTIFY ? "F_NOTIFY" : "F_SETLEASE");
        return -EINVAL;
    default:
        if (file->ops->fcntl)
            return file->ops->fcntl(file, command, argument);
        return command == F_GETPIPE_SZ || command == F_SETPIPE_SZ ? -EBADF : -EINVAL;
    }
}

long sys_fcntl(int fd, int command, uint64_t argument)
{
    struct file *file = descriptor_file_or_path(fd);

    if (!file)
        return -EBADF;
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if ((unsigned)argument >= (unsigned)descriptor_limit())
            return -EINVAL;
        return descriptor_install_from(argument, file_hold(file), command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return descriptors_closes_on_exec(current->descriptors, fd) ? FD_CLOEXEC : 0;
    case F_SETFD:
        descriptors_set_close_on_exec(current->descriptors, fd, argument & FD_CLOEXEC);
        return 0;
    case F_GETFL:
        return file->flags;
    default:
        return file->flags & O_PATH ? -EBADF : control_file(file, fd, command, argument);
    }
}

static long switch_status_flag(struct file *file, int fd, int flag, guest_addr argument)
{
    int on;

    if (!guest_read(argument, &on, sizeof on))
        return -EFAULT;
    if (flag == O_ASYNC && on && !file->ops->poll)
        return -ENOTTY;
    return set_status_flags(file, fd, on ? file->flags | flag : file->flags & ~flag);
}

long sys_ioctl(int fd, uint32_t request, guest_addr argument)
{
    struct file *file = descriptor_file(fd);

    if (!file)
        return -EBADF;
    if (request == FIOCLEX || request == FIONCLEX)
        return sys_fcntl(fd, F_SETFD, request == FIOCLEX ? FD_CLOEXEC : 0);
    if (request == FIONBIO || request == FIOASYNC)
        return switch_status_flag(file, fd, request == FIONBIO ? O_NONBLOCK : O_ASYNC, argument);
    if (!file->ops->ioctl)
        return host_file_unknown_ioctl(request);
    long result = file->ops->ioctl(file_hold(file), request, argument);

    file_release(file);
    return result;
}

long sys_ftruncate(int fd, int64_t size)
{
    struct file *file = descriptor_file(fd);

    if (size < 0)
        return -EINVAL;
    if (!file)
        return -EBADF;
    if (!S_ISREG(file->mode) || !file_is_writable(file))
        return -EINVAL;
    struct host_file *host = host_file_of(file);

    return host ? host_file_truncate(host, size) : -EINVAL;
}

long sys_fallocate(int fd, int mode, int64_t offset, int64_t size)
{
    struct file *file = descriptor_file(fd);

    if (!file)
        return -EBADF;
    if (offset < 0 || size <= 0)
        return -EINVAL;
    if (!file_is_writable(file))
        return -EBADF;
    if (!S_ISREG(file->mode))
        return S_ISFIFO(file->mode) ? -ESPIPE : -ENODEV;
    struct host_file *host = host_file_of(file);

    return host ? host_file_allocate(host, mode, offset, size) : -EOPNOTSUPP;
}

long sys_fadvise64(int fd, int64_t offset, int64_t size, int advice)
{
    const struct file *file = descriptor_file(fd);

    (void)offset;
    if (!file)
        return -EBADF;
    if (S_ISFIFO(file->mode))
        return -ESPIPE;
    return size < 0 || advice < POSIX_FADV_NORMAL || advice > POSIX_FADV_NOREUSE ? -EINVAL : 0;
}

long sys_readahead(int fd)
{
    const struct file *file = descriptor_file(fd);

    if (!file || !file_is_readable(file))
        return -EBADF;
    return S_ISREG(file->mode) ? 0 : -EINVAL;
}

static long sync_file(int fd, bool data_only)
{
    const struct file *file = descriptor_file(fd);

    if (!file)
        return -EBADF;
    if (host_file_of(file))
        return host_file_sync(host_file_of(file), data_only);
    return S_ISREG(file->mode) || S_ISDIR(file->mode) ? 0 : -EINVAL;
}

long sys_fsync(int fd)
{
    return sync_file(fd, false);
}

long sys_fdatasync(int fd)
{
    return sync_file(fd, true);
}

long sys_sync_file_range(int fd, int64_t offset, int64_t size, unsigned flags)
{
    const unsigned known =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    long error = sys_fdatasync(fd);

    if (error != -EBADF && (offset < 0 || size < 0 || flags & ~known))
        return -EINVAL;
    return error == -EINVAL ? -ESPIPE : error;
}

long sys_syncfs(int fd)
{
    return descriptor_file(fd) ? sys_sync() : -EBADF;
}

long sys_sync(void)
{
    if (settings->real_trees[0])
        sync();
    return 0;
}

long sys_memfd_create(guest_addr name_address, unsigned flags)
{
    char name[MEMFD_NAME_BYTES];
    struct file *file;
    long error = guest_read_string(name_address, name, sizeof name);

    if (error < 0)
        return error == -ENAMETOOLONG ? -EINVAL : error;
    error = host_file_create_in_memory(name, flags, &file);
    return error ? error : descriptor_install(file, flags & MFD_CLOEXEC);
}
