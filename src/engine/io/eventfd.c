#include "engine/io/eventfd.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>

#include "engine/io/channel.h"
#include "engine/memory/shared.h"

#define COUNT_LIMIT (UINT64_MAX - 1)

struct event_counter {
    struct file file;
    uint64_t count;
    bool is_semaphore;
};

static struct event_counter *counter_of(struct file *file)
{
    return CONTAINER_OF(file, struct event_counter, file);
}

static long counter_read(struct file *file, struct transfer *transfer)
{
    struct event_counter *counter = counter_of(file);

    if (transfer->size < sizeof counter->count)
        return -EINVAL;
    while (counter->count == 0) {
        if (transfer->nonblocking)
            return -EAGAIN;
        long error = channel_wait(file->queue, POLLIN, NO_DEADLINE, "an eventfd");
        if (error)
            return error;
    }
    uint64_t taken = counter->is_semaphore ? 1 : counter->count;
    counter->count -= taken;
    wait_wake(file->queue, EVENTS_WRITE);
    return transfer_put(transfer, &taken, sizeof taken);
}

static long counter_write(struct file *file, struct transfer *transfer)
{
    struct event_counter *counter = counter_of(file);
    uint64_t added;

    if (transfer->size < sizeof added)
        return -EINVAL;
    if (transfer_get(transfer, &added, sizeof added) < 0)
        return -EFAULT;
    if (added > COUNT_LIMIT)
        return -EINVAL;
    while (added > COUNT_LIMIT - counter->count) {
        if (transfer->nonblocking)
            return -EAGAIN;
        long error = channel_wait(file->queue, POLLOUT, NO_DEADLINE, "room in an eventfd");
        if (error)
            return error;
    }
    counter->count += added;
    wait_wake(file->queue, EVENTS_READ);
    return sizeof added;
}

static uint32_t counter_poll(struct file *file)
{
    uint64_t count = counter_of(file)->count;

    return (count > 0 ? POLLIN : 0) | (count < COUNT_LIMIT ? POLLOUT : 0);
}

static void counter_destroy(struct file *file)
{
    shared_free(counter_of(file));
}

static const struct file_ops counter_ops = {
    .name = "[eventfd]",
    .read = counter_read,
    .write = counter_write,
    .poll = counter_poll,
    .destroy = counter_destroy,
};

struct file *eventfd_create(uint64_t count, int flags)
{
    struct event_counter *counter = shared_alloc(sizeof *counter);

    file_init(&counter->file, &counter_ops, O_RDWR | (flags & EFD_NONBLOCK), 0600);
    counter->count = count;
    counter->is_semaphore = flags & EFD_SEMAPHORE;
    return &counter->file;
}
