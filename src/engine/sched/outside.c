#include "engine/sched/outside.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <time.h>

#include "base/alloc.h"
#include "base/macros.h"
#include "engine/memory/shared.h"

static RUN_SHARED struct list watches;
static RUN_SHARED bool is_alerted;
static int alert_fd = -1; /* set before any fork */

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
    VECTOR_PUSH(&polled, (struct pollfd){alert_fd, POLLIN, 0});
    ppoll(polled.items, polled.count, timeout_ns == NO_DEADLINE ? NULL : &timeout, NULL);

    /* Set apart first, since a wake-up may start or stop watches. */
    LIST_FOR_EACH(struct outside_watch, watch, &watches, node) {
        if (index + 1 < polled.count && polled.items[index++].revents) {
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

void outside_allow_alerts(void)
{
    if ((alert_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
        die_errno("cannot prepare for interrupts");
}

void outside_alert(void)
{
    eventfd_write(alert_fd, 1);
    __atomic_store_n(&is_alerted, true, __ATOMIC_RELEASE);
}

bool outside_has_alert(void)
{
    return __atomic_load_n(&is_alerted, __ATOMIC_ACQUIRE);
}

bool outside_take_alert(void)
{
    eventfd_t count;

    if (LIKELY(!outside_has_alert()))
        return false;
    is_alerted = false;
    eventfd_read(alert_fd, &count);
    return true;
}

bool outside_await(int host_fd, short events, int timeout_ms)
{
    struct pollfd polled[] = {{host_fd, events, 0}, {alert_fd, POLLIN, 0}};

    return poll(polled, COUNT_OF(polled), timeout_ms) > 0 && polled[0].revents;
}
