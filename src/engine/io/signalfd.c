#include "engine/io/signalfd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>

#include "engine/memory/shared.h"
#include "engine/task/family.h"
#include "engine/task/signal.h"

struct signal_file {
    struct file file;
    uint64_t mask;
    struct list listeners;
};

/* Passes one process's arrivals on to the file's queue: after a fork, several may poll it. */
struct listener {
    struct list_node node;
    struct watcher watcher;
    struct process *process;
    struct file *file;
};

static struct signal_file *signal_file(struct file *file)
{
    return CONTAINER_OF(file, struct signal_file, file);
}

static bool pass_on(struct watcher *watcher, uint32_t events)
{
    (void)events;
    wait_wake_all(CONTAINER_OF(watcher, struct listener, watcher)->file->queue, POLLIN);
    return false;
}

static void drop_listener(struct listener *listener)
{
    list_remove(&listener->node);
    watcher_remove(&listener->watcher);
    process_release(listener->process);
    shared_free(listener);
}

static void listen_to_current(struct signal_file *signals)
{
    LIST_FOR_EACH(struct listener, listener, &signals->listeners, node) {
        if (listener->process == current->process)
            return;
        if (process_has_ended(listener->process))
            drop_listener(listener);
    }
    struct listener *listener = shared_alloc(sizeof *listener);

    listener->process = process_hold(current->process);
    listener->file = &signals->file;
    listener->watcher.notify = pass_on;
    watcher_add(signal_arrivals(current->process), &listener->watcher);
    list_append(&signals->listeners, &listener->node);
}

static uint32_t signalfd_poll(struct file *file)
{
    listen_to_current(signal_file(file));
    return signal_pending(current) & signal_file(file)->mask ? POLLIN : 0;
}

/* The fields of a siginfo_t overlap: its code and number say which are meant. */
static struct signalfd_siginfo flatten(const siginfo_t *info)
{
    struct signalfd_siginfo flat = {
        .ssi_signo = info->si_signo, .ssi_errno = info->si_errno, .ssi_code = info->si_code};
    bool from_kernel = info->si_code > SI_USER && info->si_code < SI_KERNEL;

    if (info->si_code == SI_TIMER) {
        flat.ssi_tid = info->si_timerid;
        flat.ssi_overrun = info->si_overrun;
    } else if (info->si_code == SI_SIGIO || (from_kernel && info->si_signo != SIGCHLD)) {
        flat.ssi_band = info->si_band;
        flat.ssi_fd = info->si_fd;
        return flat;
    } else {
        flat.ssi_pid = info->si_pid;
        flat.ssi_uid = info->si_uid;
    }
    if (from_kernel) {
        flat.ssi_status = info->si_status;
        flat.ssi_utime = info->si_utime;
        flat.ssi_stime = info->si_stime;
    } else if (info->si_code < 0) {
        flat.ssi_int = info->si_int;
        flat.ssi_ptr = (uintptr_t)info->si_ptr;
    }
    return flat;
}

static long signalfd_read(struct file *file, struct transfer *transfer)
{
    long error = -EINVAL, total = 0;
    siginfo_t info;

    while (transfer->size - transfer->done >= sizeof(struct signalfd_siginfo)) {
        if (signal_take(signal_file(file)->mask, &info)) {
            struct signalfd_siginfo flat = flatten(&info);

            if ((error = transfer_put(transfer, &flat, sizeof flat)) < 0)
                break;
            total += sizeof flat;
            continue;
        }
        if (total || transfer->nonblocking)
            return total ? total : -EAGAIN;
        listen_to_current(signal_file(file));
        if ((error = wait_on(file->queue, NO_DEADLINE, "a signal on a signalfd")))
            break;
    }
    return total ? total : error;
}

static void signalfd_destroy(struct file *file)
{
    LIST_FOR_EACH(struct listener, listener, &signal_file(file)->listeners, node)
        drop_listener(listener);
    shared_free(file);
}

static const struct file_ops signalfd_ops = {
    .name = "[signalfd]",
    .read = signalfd_read,
    .poll = signalfd_poll,
    .destroy = signalfd_destroy,
};

struct file *signalfd_create(int flags)
{
    struct signal_file *signals = shared_alloc(sizeof *signals);

    file_init(&signals->file, &signalfd_ops, O_RDWR | flags, S_IRUSR | S_IWUSR);
    return &signals->file;
}

long signalfd_set_mask(struct file *file, uint64_t mask)
{
    if (file->ops != &signalfd_ops)
        return -EINVAL;
    signal_file(file)->mask = mask & ~SIGNALS_UNBLOCKABLE;
    wait_wake_all(file->queue, POLLIN);
    return 0;
}
