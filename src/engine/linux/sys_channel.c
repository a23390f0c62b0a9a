/* Pipes, event counters, inotify and flock. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "engine/fs/fs.h"
#include "engine/io/descriptors.h"
#include "engine/io/eventfd.h"
#include "engine/io/inotify.h"
#include "engine/io/locks.h"
#include "engine/io/pipe.h"
#include "engine/linux/descriptor_pair.h"
#include "engine/linux/handlers.h"

#define WATCH_FLAGS                                                                                \
    (IN_ALL_EVENTS | IN_UNMOUNT | IN_Q_OVERFLOW | IN_IGNORED | IN_ONLYDIR | IN_DONT_FOLLOW |       \
     IN_EXCL_UNLINK | IN_MASK_CREATE | IN_MASK_ADD | IN_ISDIR | IN_ONESHOT)

long descriptor_pair_install(struct file *files[2], bool close_on_exec, guest_addr fds_out)
{
    int fds[2] = {descriptor_install(files[0], close_on_exec)};

    fds[1] = descriptor_install(files[1], close_on_exec);

    long error = fds[1] < 0 ? fds[1] : guest_copy_out(fds_out, fds, sizeof fds);
    for (int i = 0; error && i < 2; i++)
        if (fds[i] >= 0)
            descriptor_close(fds[i]);
    return error;
}

long sys_pipe2(guest_addr fds_out, int flags)
{
    struct file *ends[2];

    if (flags & ~(O_CLOEXEC | O_NONBLOCK | O_DIRECT))
        return -EINVAL;
    pipe_create(flags & ~O_CLOEXEC, ends);
    return descriptor_pair_install(ends, flags & O_CLOEXEC, fds_out);
}

long sys_pipe(guest_addr fds_out)
{
    return sys_pipe2(fds_out, 0);
}

long sys_eventfd2(unsigned count, int flags)
{
    if (flags & ~(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE))
        return -EINVAL;
    return descriptor_install(eventfd_create(count, flags), flags & EFD_CLOEXEC);
}

long sys_eventfd(unsigned count)
{
    return sys_eventfd2(count, 0);
}

long sys_inotify_init1(int flags)
{
    if (flags & ~(IN_CLOEXEC | IN_NONBLOCK))
        return -EINVAL;

    struct file *file = inotify_create(flags);
    return file ? descriptor_install(file, flags & IN_CLOEXEC) : -EMFILE;
}

long sys_inotify_init(void)
{
    return sys_inotify_init1(0);
}

long sys_inotify_add_watch(int fd, guest_addr path_address, uint32_t mask)
{
    int follow = mask & IN_DONT_FOLLOW ? AT_SYMLINK_NOFOLLOW : 0;
    struct file *file = descriptor_file(fd);
    char path[PATH_MAX];
    struct stat status;
    long error;

    if (mask == 0 || (mask & ~WATCH_FLAGS))
        return -EINVAL;
    if (!file)
        return -EBADF;
    if ((mask & IN_MASK_ADD) && (mask & IN_MASK_CREATE))
        return -EINVAL;
    if ((error = guest_read_string(path_address, path, sizeof path)) < 0 ||
        (error = fs_stat(AT_FDCWD, path, follow, &status)))
        return error;
    if ((mask & IN_ONLYDIR) && !S_ISDIR(status.st_mode))
        return -ENOTDIR;
    if (!S_ISLNK(status.st_mode) && (error = fs_access(AT_FDCWD, path, R_OK, AT_EACCESS)))
        return error;
    return inotify_watch(file, status.st_dev, status.st_ino, mask);
}

long sys_inotify_rm_watch(int fd, int watch_id)
{
    struct file *file = descriptor_file(fd);

    return file ? inotify_unwatch(file, watch_id) : -EBADF;
}

long sys_flock(int fd, int operation)
{
    struct file *file = descriptor_file(fd);

    return file ? locks_flock(file, operation) : -EBADF;
}
