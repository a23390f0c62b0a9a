#include "engine/sched/wait.h"

#include <errno.h>

#include "engine/memory/shared.h"
#include "engine/sched/scheduler.h"

/* A thread's place in one queue. */
struct waiter {
    struct watcher watcher;
    struct list_node in_thread;
    struct thread *thread;
    uint32_t events;
};

void watcher_add(struct wait_queue *queue, struct watcher *watcher)
{
    list_append(watcher->exclusive ? &queue->exclusive_watchers : &queue->watchers, &watcher->node);
}

void watcher_remove(struct watcher *watcher)
{
    list_remove(&watcher->node);
}

static void wake(struct wait_queue *queue, uint32_t events, bool all)
{
    LIST_FOR_EACH(struct watcher, watcher, &queue->watchers, node)
        watcher->notify(watcher, events);
    LIST_FOR_EACH(struct watcher, watcher, &queue->exclusive_watchers, node)
        if (watcher->notify(watcher, events) && !all)
            break;
}

void wait_wake(struct wait_queue *queue, uint32_t events)
{
    wake(queue, events, false);
}

void wait_wake_all(struct wait_queue *queue, uint32_t events)
{
    wake(queue, events, true);
}

/* Leaves the queue at once, so that the queue's owner may free it before the thread runs. */
static bool notify_waiter(struct watcher *watcher, uint32_t events)
{
    struct waiter *waiter = CONTAINER_OF(watcher, struct waiter, watcher);
    bool was_blocked = schedule_of(waiter->thread)->waits_for;

    if (events && waiter->events && !(events & waiter->events))
        return false;
    watcher_remove(watcher);
    scheduler_wake(waiter->thread);
    return was_blocked;
}

static void add_waiter(struct wait_queue *queue, uint32_t events, bool exclusive)
{
    struct waiter *waiter = shared_alloc(sizeof *waiter);

    *waiter = (struct waiter){
        .watcher = {.notify = notify_waiter, .exclusive = exclusive},
        .thread = current,
        .events = events,
    };
    watcher_add(queue, &waiter->watcher);
    list_append(&schedule_of(current)->waits, &waiter->in_thread);
}

void wait_add(struct wait_queue *queue, uint32_t events)
{
    add_waiter(queue, events, false);
}

void wait_add_exclusive(struct wait_queue *queue, uint32_t events)
{
    add_waiter(queue, events, true);
}

void wait_cancel(void)
{
    LIST_FOR_EACH(struct waiter, waiter, &schedule_of(current)->waits, in_thread) {
        watcher_remove(&waiter->watcher);
        list_remove(&waiter->in_thread);
        shared_free(waiter);
    }
}

static long block(int64_t deadline_ns, const char *what, bool interruptible)
{
    long result;

    if (interruptible ? schedule_of(current)->attention : schedule_of(current)->dying)
        result = -ERESTARTSYS;
    else if (deadline_ns <= clock_monotonic_ns())
        result = -ETIMEDOUT;
    else
        result = scheduler_block(deadline_ns, what, interruptible);
    wait_cancel();
    return result;
}

long wait_block(int64_t deadline_ns, const char *what)
{
    return block(deadline_ns, what, true);
}

long wait_block_killable(int64_t deadline_ns, const char *what)
{
    return block(deadline_ns, what, false);
}

long wait_on(struct wait_queue *queue, int64_t deadline_ns, const char *what)
{
    wait_add(queue, 0);
    return wait_block(deadline_ns, what);
}
