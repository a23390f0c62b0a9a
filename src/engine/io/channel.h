/* What pipes, sockets and the other channels share: how they say what changed, and wait for it. */
#pragma once

#include <poll.h>

#include "engine/io/file.h"

#define EVENTS_ANY 0
#define EVENTS_READ (POLLIN | POLLRDNORM)
#define EVENTS_WRITE (POLLOUT | POLLWRNORM)

static inline long channel_wait(struct wait_queue *queue, uint32_t events, int64_t deadline_ns,
                                const char *what)
{
    wait_add(queue, events);
    return wait_block(deadline_ns, what);
}

/* Of the threads that wait so, each wake-up ends the wait of only the first. */
static inline long channel_wait_turn(struct wait_queue *queue, uint32_t events, int64_t deadline_ns,
                                     const char *what)
{
    wait_add_exclusive(queue, events);
    return wait_block(deadline_ns, what);
}

/* A call that moved some bytes reports those, and not the error that stopped it. */
static inline long count_or_error(size_t count, long error)
{
    return count ? (long)count : error;
}

/* Answers an ioctl that gives an int. */
static inline long channel_put_int(guest_addr to, int value)
{
    return guest_copy_out(to, &value, sizeof value);
}
