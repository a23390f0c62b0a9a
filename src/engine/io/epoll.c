/* An interest joins the ready list when its file's queue is woken, and is polled only when events
 * are collected. A level-triggered one then goes to the back of the list, until a poll finds it
 * idle. Interests hold no reference: they end with the file. */
#include "engine/io/epoll.h"

#include <errno.h>
#include <fcntl.h>

#include "engine/io/channel.h"
#include "engine/memory/shared.h"

#define MODE_BITS (EPOLLET | EPOLLONESHOT | EPOLLEXCLUSIVE | EPOLLWAKEUP)
#define ALLOWED_WITH_EXCLUSIVE                                                                     \
    (EPOLLIN | EPOLLOUT | EPOLLERR | EPOLLHUP | EPOLLWAKEUP | EPOLLET | EPOLLEXCLUSIVE)

enum {
    NESTING_LIMIT = 4
};

struct epoll {
    struct file file;
    struct shared_map by_target;
    struct list interests, ready;
    struct list inner, outer; /* interests in other epolls, and theirs in this one */
    struct wait_queue collectors;
};

struct interest {
    struct epoll *epoll;
    struct file *target;
    int fd;
    struct epoll_event event;
    struct watcher changes, closing;
    struct list_node in_epoll, in_ready, in_inner, in_outer;
};

static const struct file_ops epoll_ops;

static struct epoll *epoll_of(struct file *file)
{
    return file->ops == &epoll_ops ? CONTAINER_OF(file, struct epoll, file) : NULL;
}

static uint32_t ready_events(const struct interest *interest)
{
    return file_poll(interest->target) & interest->event.events & ~MODE_BITS;
}

static void make_ready(struct interest *interest)
{
    struct epoll *epoll = interest->epoll;

    if (!interest->in_ready.list)
        list_append(&epoll->ready, &interest->in_ready);
    wait_wake(&epoll->collectors, EVENTS_ANY);
    wait_wake(epoll->file.queue, EVENTS_READ);
}

static bool target_changed(struct watcher *watcher, uint32_t events)
{
    struct interest *interest = CONTAINER_OF(watcher, struct interest, changes);
    uint32_t wanted = interest->event.events & ~MODE_BITS;
    bool has_collector = !wait_queue_is_empty(&interest->epoll->collectors);

    if (!(wanted & (events ? events : ~0U)))
        return false;
    make_ready(interest);
    return has_collector;
}

static void interest_remove(struct interest *interest)
{
    shared_map_set(&interest->epoll->by_target, (uintptr_t)interest->target, interest->fd, NULL);
    watcher_remove(&interest->changes);
    watcher_remove(&interest->closing);
    list_remove(&interest->in_epoll);
    list_remove(&interest->in_ready);
    list_remove(&interest->in_inner);
    list_remove(&interest->in_outer);
    shared_free(interest);
}

static bool target_closed(struct watcher *watcher, uint32_t events)
{
    (void)events;
    interest_remove(CONTAINER_OF(watcher, struct interest, closing));
    return false;
}

/* Reaching `forbidden` would close a loop, which counts as too deep. */
static int depth_below(const struct epoll *epoll, const struct epoll *forbidden)
{
    int depth = 0;

    if (epoll == forbidden)
        return NESTING_LIMIT;
    LIST_FOR_EACH(struct interest, interest, &epoll->inner, in_inner) {
        int below = 1 + depth_below(epoll_of(interest->target), forbidden);
        depth = MAX(depth, below);
    }
    return depth;
}

static int depth_above(const struct epoll *epoll)
{
    int depth = 0;

    LIST_FOR_EACH(struct interest, interest, &epoll->outer, in_outer) {
        int above = 1 + depth_above(interest->epoll);
        depth = MAX(depth, above);
    }
    return depth;
}

static void interest_set(struct interest *interest, const struct epoll_event *event)
{
    interest->event = *event;
    interest->event.events |= EPOLLERR | EPOLLHUP;
    /* Both ends of a pipe share a queue, and neither should hear the other's news. */
    if (S_ISFIFO(interest->target->mode))
        interest->event.events &= ~((file_is_readable(interest->target) ? 0 : EVENTS_READ) |
                                    (file_is_writable(interest->target) ? 0 : EVENTS_WRITE));
    if (ready_events(interest) && !interest->in_ready.list)
        make_ready(interest);
}

static long interest_add(struct epoll *epoll, int fd, struct file *target,
                         const struct epoll_event *event)
{
    struct epoll *inner = epoll_of(target);

    if (inner && depth_above(epoll) + 1 + depth_below(inner, epoll) > NESTING_LIMIT)
        return -ELOOP;

    struct interest *interest = shared_alloc(sizeof *interest);
    *interest = (struct interest){
        .epoll = epoll,
        .target = target,
        .fd = fd,
        .changes = {.notify = target_changed, .exclusive = event->events & EPOLLEXCLUSIVE},
        .closing = {.notify = target_closed},
    };
    shared_map_set(&epoll->by_target, (uintptr_t)target, fd, interest);
    list_append(&epoll->interests, &interest->in_epoll);
    if (inner) {
        list_append(&epoll->inner, &interest->in_inner);
        list_append(&inner->outer, &interest->in_outer);
    }
    watcher_add(target->queue, &interest->changes);
    watcher_add(&target->closing, &interest->closing);
    interest_set(interest, event);
    return 0;
}

long epoll_control(struct file *file, int operation, int fd, struct file *target,
                   const struct epoll_event *event)
{
    struct epoll *epoll = epoll_of(file);

    if (!target->ops->poll)
        return -EPERM;
    if (!epoll || file == target)
        return -EINVAL;
    if (operation != EPOLL_CTL_DEL && (event->events & EPOLLEXCLUSIVE) &&
        (operation == EPOLL_CTL_MOD || epoll_of(target) ||
         (event->events & ~ALLOWED_WITH_EXCLUSIVE)))
        return -EINVAL;

    struct interest *interest = shared_map_find(&epoll->by_target, (uintptr_t)target, fd);
    if (operation == EPOLL_CTL_ADD)
        return interest ? -EEXIST : interest_add(epoll, fd, target, event);
    if (operation != EPOLL_CTL_DEL && operation != EPOLL_CTL_MOD)
        return -EINVAL;
    if (!interest)
        return -ENOENT;
    if (operation == EPOLL_CTL_DEL)
        interest_remove(interest);
    else if (interest->changes.exclusive)
        return -EINVAL;
    else
        interest_set(interest, event);
    return 0;
}

/* The first interest that really is ready, dropping those ahead of it; or null. */
static struct interest *next_ready(struct epoll *epoll, uint32_t *events)
{
    struct interest *interest;

    while ((interest = LIST_FIRST_ITEM(&epoll->ready, struct interest, in_ready))) {
        if ((*events = ready_events(interest)))
            break;
        list_remove(&interest->in_ready);
    }
    return interest;
}

static long deliver(struct epoll *epoll, guest_addr events, int capacity)
{
    struct list reported = {0};
    struct interest *interest;
    uint32_t ready;
    long count = 0, error = 0;

    for (; count < capacity && (interest = next_ready(epoll, &ready)); count++) {
        struct epoll_event event = {ready, interest->event.data};

        if ((error = guest_copy_out(events + count * sizeof event, &event, sizeof event)))
            break;
        list_remove(&interest->in_ready);
        if (interest->event.events & EPOLLONESHOT)
            interest->event.events &= MODE_BITS;
        else if (!(interest->event.events & EPOLLET))
            list_append(&reported, &interest->in_ready);
    }
    LIST_FOR_EACH(struct interest, level, &reported, in_ready) {
        list_remove(&level->in_ready);
        list_append(&epoll->ready, &level->in_ready);
    }
    if (!list_is_empty(&epoll->ready))
        wait_wake(&epoll->collectors, EVENTS_ANY);
    return count_or_error(count, error);
}

long epoll_collect(struct file *file, guest_addr events, int capacity, int64_t deadline_ns)
{
    struct epoll *epoll = epoll_of(file);

    if (!epoll)
        return -EINVAL;
    for (;;) {
        long count = deliver(epoll, events, capacity);

        if (count != 0 || deadline_ns <= clock_monotonic_ns())
            return count;
        long error = channel_wait_turn(&epoll->collectors, EVENTS_ANY, deadline_ns, "epoll events");
        if (error == -ERESTARTSYS)
            return -EINTR;
    }
}

static uint32_t epoll_poll(struct file *file)
{
    uint32_t events;

    return next_ready(epoll_of(file), &events) ? EVENTS_READ : 0;
}

static void epoll_destroy(struct file *file)
{
    struct epoll *epoll = CONTAINER_OF(file, struct epoll, file);

    LIST_FOR_EACH(struct interest, interest, &epoll->interests, in_epoll)
        interest_remove(interest);
    shared_free(epoll->by_target.slots);
    shared_free(epoll);
}

static const struct file_ops epoll_ops = {
    .name = "[eventpoll]",
    .poll = epoll_poll,
    .destroy = epoll_destroy,
};

struct file *epoll_new(void)
{
    struct epoll *epoll = shared_alloc(sizeof *epoll);

    file_init(&epoll->file, &epoll_ops, O_RDWR, 0600);
    return &epoll->file;
}
