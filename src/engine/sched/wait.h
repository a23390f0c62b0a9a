/* Wait queues. A thread has its own engine stack, so a system call blocks where it stands:
 *
 *     while (pipe->used == 0) {
 *         long error = wait_on(&pipe->readers, NO_DEADLINE, "data in a pipe");
 *         if (error)
 *             return error;
 *     }
 *
 * A killed thread is woken too, and unwinds by that same error: release what you hold on the way.
 * Other threads run during a wait, and only then. Queues and watchers live in shared memory. */
#pragma once

#include <stdint.h>

#include "base/list.h"
#include "engine/sched/clock.h"

/* As in the kernel, these never reach the guest: the call restarts or fails with EINTR. */
enum {
    ERESTARTSYS = 512,    /* restarts unless a handler without SA_RESTART runs */
    ERESTARTNOINTR = 513, /* always restarts */
    ERESTARTNOHAND = 514, /* restarts unless a handler runs */
};

struct wait_queue {
    struct list watchers, exclusive_watchers;
};

static inline bool wait_queue_is_empty(const struct wait_queue *queue)
{
    return list_is_empty(&queue->watchers) && list_is_empty(&queue->exclusive_watchers);
}

/* `notify` runs in the waker's process: it may not block or touch guest memory, and may remove no
 * watcher but its own. An exclusive watcher returns whether it took the wake-up. */
struct watcher {
    struct list_node node;
    bool (*notify)(struct watcher *watcher, uint32_t events);
    bool exclusive;
};

void watcher_add(struct wait_queue *queue, struct watcher *watcher);
void watcher_remove(struct watcher *watcher);

/* Notifies watchers in order of arrival: all ordinary ones, then the first exclusive one that takes
 * it. `events` are the poll bits that may have come true, or 0 for any. */
void wait_wake(struct wait_queue *queue, uint32_t events);
void wait_wake_all(struct wait_queue *queue, uint32_t events);

/* Makes the next `wait_block` end when `queue` is woken for one of `events` (0 for any). */
void wait_add(struct wait_queue *queue, uint32_t events);
void wait_add_exclusive(struct wait_queue *queue, uint32_t events);

/* Blocks the current thread, then leaves all queues. Returns 0 if woken (look again at what you
 * wait for), -ETIMEDOUT, or -ERESTARTSYS if `signal_interrupts` says so, before or during the wait.
 * A thread that a queue woke gets 0, even with a signal pending. `what` is a constant that ends the
 * sentence "waits for ..." in a deadlock report. */
long wait_block(int64_t deadline_ns, const char *what);

/* The same, but only the thread's death interrupts it. */
long wait_block_killable(int64_t deadline_ns, const char *what);

/* Leaves all queues without blocking. */
void wait_cancel(void);

/* `wait_add` for any event, then `wait_block`. */
long wait_on(struct wait_queue *queue, int64_t deadline_ns, const char *what);
