/* epoll. A wait costs as much as the events that are ready, however many files are registered. */
#pragma once

#include <sys/epoll.h>

#include "engine/io/file.h"

struct file *epoll_new(void);

/* These give -EINVAL if `file` is no epoll. `event` is not read for EPOLL_CTL_DEL. */
long epoll_control(struct file *file, int operation, int fd, struct file *target,
                   const struct epoll_event *event);
long epoll_collect(struct file *file, guest_addr events, int capacity, int64_t deadline_ns);
