/* POSIX message queues, private to the run. Calls return a count, 0 or a negative errno. */
#pragma once

#include <mqueue.h>
#include <signal.h>

#include "engine/io/file.h"

/* `mode` has had the umask applied. A new queue's `sizes` may be null. */
long mqueue_open(const char *name, int flags, mode_t mode, const struct mq_attr *sizes,
                 struct file **opened);
long mqueue_unlink(const char *name);
bool mqueue_is_queue(const struct file *file);

/* The caller holds `file`. */
long mqueue_send(struct file *file, guest_addr text, size_t size, unsigned priority,
                 int64_t deadline_ns);
long mqueue_receive(struct file *file, guest_addr text, size_t capacity, unsigned *priority,
                    int64_t deadline_ns);

/* Asks for one signal, or none if `signal` is 0, when a message arrives in the empty queue. */
long mqueue_notify(struct file *file, int signal, union sigval value);
void mqueue_cancel_notification(struct file *file);
struct mq_attr mqueue_attributes(struct file *file);
