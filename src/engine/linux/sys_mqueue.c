/* POSIX message queues. */
#include <errno.h>
#include <limits.h>

#include "engine/io/descriptors.h"
#include "engine/io/directories.h"
#include "engine/ipc/mqueue.h"
#include "engine/linux/handlers.h"
#include "engine/linux/time_values.h"
#include "engine/machine/outcome.h"
#include "engine/task/process.h"

long sys_mq_open(guest_addr name_address, int flags, mode_t mode, guest_addr sizes_address)
{
    char name[NAME_MAX + 1];
    struct mq_attr sizes;
    struct file *file;
    long error = guest_read_string(name_address, name, sizeof name);

    if (error < 0)
        return error;
    if (sizes_address && !guest_read(sizes_address, &sizes, sizeof sizes))
        return -EFAULT;
    error = mqueue_open(name, flags, mode & ~current->directories->umask,
                        sizes_address ? &sizes : NULL, &file);
    return error ? error : descriptor_install(file, true);
}

long sys_mq_unlink(guest_addr name_address)
{
    char name[NAME_MAX + 1];
    long length = guest_read_string(name_address, name, sizeof name);

    return length < 0 ? length : mqueue_unlink(name);
}

static struct file *find_queue(int fd)
{
    struct file *file = descriptor_file(fd);

    return file && mqueue_is_queue(file) ? file : NULL;
}

long sys_mq_timedsend(int fd, guest_addr text, size_t size, uint32_t priority, guest_addr timeout)
{
    struct file *file = find_queue(fd);
    int64_t deadline_ns;
    long result = time_absolute_deadline(timeout, clock_realtime_offset_ns(), &deadline_ns);

    if (result || priority >= MQ_PRIO_MAX)
        return result ? result : -EINVAL;
    if (!file)
        return -EBADF;
    result = mqueue_send(file_hold(file), text, size, priority, deadline_ns);
    file_release(file);
    return result;
}

long sys_mq_timedreceive(int fd, guest_addr text, size_t capacity, guest_addr priority_address,
                         guest_addr timeout)
{
    struct file *file = find_queue(fd);
    int64_t deadline_ns;
    unsigned priority;
    long result = time_absolute_deadline(timeout, clock_realtime_offset_ns(), &deadline_ns);

    if (result || !file)
        return result ? result : -EBADF;
    result = mqueue_receive(file_hold(file), text, capacity, &priority, deadline_ns);
    file_release(file);
    if (result >= 0 && priority_address &&
        !guest_write(priority_address, &priority, sizeof priority))
        return -EFAULT;
    return result;
}

long sys_mq_notify(int fd, guest_addr address)
{
    struct file *file = find_queue(fd);
    struct sigevent event;

    if (!file)
        return -EBADF;
    if (!address) {
        mqueue_cancel_notification(file);
        return 0;
    }
    if (!guest_read(address, &event, sizeof event))
        return -EFAULT;
    if (event.sigev_notify == SIGEV_THREAD) {
        caveat(CAVEAT_UNMODELLED_CALL,
               "mq_notify with SIGEV_THREAD is not modelled and failed with "
               "ENOSYS; ask for a signal instead");
        return -ENOSYS;
    }
    if (event.sigev_notify == SIGEV_NONE)
        event.sigev_signo = 0;
    else if (event.sigev_notify != SIGEV_SIGNAL || (unsigned)event.sigev_signo > SIGNAL_COUNT)
        return -EINVAL;
    return mqueue_notify(file, event.sigev_signo, event.sigev_value);
}

long sys_mq_getsetattr(int fd, guest_addr new_address, guest_addr old_address)
{
    struct file *file = find_queue(fd);
    struct mq_attr wanted = {0};

    if (new_address && !guest_read(new_address, &wanted, sizeof wanted))
        return -EFAULT;
    if (wanted.mq_flags & ~O_NONBLOCK)
        return -EINVAL;
    if (!file)
        return -EBADF;
    struct mq_attr old = mqueue_attributes(file);

    if (new_address)
        file->flags = (file->flags & ~O_NONBLOCK) | wanted.mq_flags;
    return old_address ? guest_copy_out(old_address, &old, sizeof old) : 0;
}
