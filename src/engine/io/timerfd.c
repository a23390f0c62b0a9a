#include "engine/io/timerfd.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>

#include "engine/memory/shared.h"

struct timer_file {
    struct file file;
    struct timer timer;
};

static void expire(struct timer *timer)
{
    wait_wake_all(CONTAINER_OF(timer, struct timer_file, timer)->file.queue, POLLIN);
}

static uint32_t timerfd_poll(struct file *file)
{
    return timerfd_timer(file)->state == TIMER_EXPIRED ? POLLIN : 0;
}

static long timerfd_read(struct file *file, struct transfer *transfer)
{
    uint64_t expirations;

    if (transfer->size < sizeof expirations)
        return -EINVAL;
    while (!(expirations = timer_forward(timerfd_timer(file)))) {
        long error =
            transfer->nonblocking ? -EAGAIN : wait_on(file->queue, NO_DEADLINE, "a timerfd");

        if (error)
            return error;
    }
    return transfer_put(transfer, &expirations, sizeof expirations);
}

static void timerfd_destroy(struct file *file)
{
    timer_destroy(timerfd_timer(file));
    shared_free(file);
}

static const struct file_ops timerfd_ops = {
    .name = "[timerfd]",
    .read = timerfd_read,
    .poll = timerfd_poll,
    .destroy = timerfd_destroy,
};

struct file *timerfd_open(const struct guest_clock *clock, int flags)
{
    struct timer_file *timer_file = shared_alloc(sizeof *timer_file);

    file_init(&timer_file->file, &timerfd_ops, O_RDWR | flags, S_IRUSR | S_IWUSR);
    timer_init(&timer_file->timer, clock, expire);
    return &timer_file->file;
}

struct timer *timerfd_timer(struct file *file)
{
    return file->ops == &timerfd_ops ? &CONTAINER_OF(file, struct timer_file, file)->timer : NULL;
}
