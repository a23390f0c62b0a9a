#include "engine/io/async.h"

#include <errno.h>
#include <fcntl.h>

#include "engine/io/channel.h"
#include "engine/io/inotify.h"
#include "engine/memory/shared.h"
#include "engine/task/job_control.h"
#include "engine/task/signal.h"

struct file_owner {
    struct file *file;
    struct f_owner_ex target;
    int signal_number; /* 0 for a plain SIGIO */
    int fd;
    bool awaits_room;
    struct watcher changes, closing;
};

static long send_to(const struct f_owner_ex *target, const siginfo_t *info)
{
    if (target->pid == 0)
        return 0;
    if (target->type == F_OWNER_PGRP)
        return signal_send_to_group(target->pid, info);
    if (target->type == F_OWNER_TID) {
        struct thread *thread = thread_find(target->pid);
        return thread ? signal_send_to_thread(thread, info) : 0;
    }
    struct process *process = process_find(target->pid);
    return process ? signal_send_to_process(process, info) : 0;
}

static void send_ready(const struct file_owner *owner, int reason, long band)
{
    siginfo_t info = {.si_signo = owner->signal_number, .si_code = reason};

    info.si_band = band;
    info.si_fd = owner->fd;
    if (!owner->signal_number || send_to(&owner->target, &info) == -EAGAIN)
        send_to(&owner->target, &(siginfo_t){.si_signo = SIGIO, .si_code = SI_KERNEL});
}

static bool file_changed(struct watcher *watcher, uint32_t events)
{
    struct file_owner *owner = CONTAINER_OF(watcher, struct file_owner, changes);
    struct file *file = owner->file;
    bool is_socket = S_ISSOCK(file->mode);

    if (events == EVENTS_ANY && is_socket && (file_poll(file) & POLLHUP)) {
        send_ready(owner, POLL_HUP, POLLHUP | POLLERR);
    } else if (file_is_readable(file) && (events == EVENTS_ANY || (events & POLLIN))) {
        send_ready(owner, POLL_IN, EVENTS_READ);
    } else if (file_is_writable(file) && (events == EVENTS_ANY || (events & POLLOUT)) &&
               (!is_socket || owner->awaits_room)) {
        owner->awaits_room = false;
        send_ready(owner, POLL_OUT, EVENTS_WRITE | POLLWRBAND);
    }
    return false;
}

static bool file_closed(struct watcher *watcher, uint32_t events)
{
    struct file_owner *owner = CONTAINER_OF(watcher, struct file_owner, closing);

    (void)events;
    watcher_remove(&owner->changes);
    watcher_remove(&owner->closing);
    owner->file->owner = NULL;
    shared_free(owner);
    return false;
}

static struct file_owner *owner_of(struct file *file)
{
    if (!file->owner) {
        file->owner = shared_alloc(sizeof *file->owner);
        file->owner->file = file;
        file->owner->changes.notify = file_changed;
        file->owner->closing.notify = file_closed;
        watcher_add(&file->closing, &file->owner->closing);
    }
    return file->owner;
}

static long set_target(struct file_owner *owner, struct f_owner_ex target)
{
    if (target.type != F_OWNER_TID && target.type != F_OWNER_PID && target.type != F_OWNER_PGRP)
        return -EINVAL;
    if (target.pid != 0 && !thread_find(target.pid) && !group_members(target.pid))
        return -ESRCH;
    owner->target = target;
    return 0;
}

long async_fcntl(struct file *file, int command, uint64_t argument)
{
    struct file_owner *owner = owner_of(file);
    struct f_owner_ex target;
    int number = (int)argument;

    switch (command) {
    case F_SETOWN:
        if (number == INT32_MIN)
            return -EINVAL;
        return set_target(owner, number < 0 ? (struct f_owner_ex){F_OWNER_PGRP, -number}
                                            : (struct f_owner_ex){F_OWNER_PID, number});
    case F_GETOWN:
        return owner->target.type == F_OWNER_PGRP ? -owner->target.pid : owner->target.pid;
    case F_SETOWN_EX:
        return guest_read(argument, &target, sizeof target) ? set_target(owner, target) : -EFAULT;
    case F_GETOWN_EX:
        return guest_copy_out(argument, &owner->target, sizeof owner->target);
    case F_SETSIG:
        if (number < 0 || number >= NSIG)
            return -EINVAL;
        owner->signal_number = number;
        return 0;
    case F_GETSIG:
        return owner->signal_number;
    default:
        return -EINVAL;
    }
}

/* Of the files with no type, such as an eventfd, only inotify signals. */
static bool can_signal(const struct file *file)
{
    return file->ops->poll && (S_ISFIFO(file->mode) || S_ISSOCK(file->mode) ||
                               S_ISCHR(file->mode) || file_is_inotify(file));
}

void async_enable(struct file *file, int fd, bool enabled)
{
    if (!can_signal(file) || enabled == !!(file->flags & O_ASYNC))
        return;

    struct file_owner *owner = owner_of(file);
    file->flags ^= O_ASYNC;
    owner->fd = fd;
    if (enabled)
        watcher_add(file->queue, &owner->changes);
    else
        watcher_remove(&owner->changes);
}

void async_await_room(struct file *file)
{
    if (file->owner)
        file->owner->awaits_room = true;
}

void async_send_urgent(struct file *file)
{
    if (file->owner)
        send_to(&file->owner->target, &(siginfo_t){.si_signo = SIGURG, .si_code = SI_KERNEL});
}
