#include "engine/sched/outside.h"

#include <poll.h>
#include <stdlib.h>
#include <time.h>

#include "base/alloc.h"
#include "engine/memory/shared.h"

static RUN_SHARED struct list watches;

void outside_watch_start(struct outside_watch *watch, int host_fd, short events,
                         struct wait_queue *queue)
{
    if (!watch->node.list) {
        *watch = (struct outside_watch){.host_fd = host_fd, .queue = queue};
        list_append(&watches, &watch->node);
    }
    watch->events = (short)(watch->events | events);
}

void outside_watch_stop(struct outside_watch *watch)
{
    list_remove(&watch->node);
}

bool outside_is_watched(void)
{
    return !list_is_empty(&watches);
}

static int64_t real_time_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t outside_poll(int64_t timeout_ns)
{
    VECTOR(struct pollfd) polled = {0};
    struct timespec timeout = {timeout_ns / NS_PER_SECOND, timeout_ns % NS_PER_SECOND};
    struct list ready = {0};
    int64_t start_ns = real_time_ns();
    size_t index = 0;

    LIST_FOR_EACH(struct outside_watch, watch, &watches, node)
        VECTOR_PUSH(&polled, (struct pollfd){watch->host_fd, watch->events, 0});
    ppoll(polled.items, polled.count, timeout_ns == NO_DEADLINE ? NULL : &timeout, NULL);

    /* Set apart first, since a wake-up may start or stop watches. */
    LIST_FOR_EACH(struct outside_watch, watch, &watches, node) {
        if (index < polled.count && polled.items[index++].revents) {
            list_remove(&watch->node);
            list_append(&ready, &watch->node);
        }
    }
    free(polled.items);
    for (struct outside_watch *watch;
         (watch = LIST_FIRST_ITEM(&ready, struct outside_watch, node));) {
        outside_watch_stop(watch);
        wait_wake_all(watch->queue, 0);
    }
    return MIN(real_time_ns() - start_ns, timeout_ns);
}
