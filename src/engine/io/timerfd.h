/* Descriptors that count a timer's expirations. */
#pragma once

#include "engine/io/file.h"
#include "engine/task/timer.h"

struct file *timerfd_open(const struct guest_clock *clock, int flags);

/* Null for another kind of file. Setting the timer forgets its expirations. */
struct timer *timerfd_timer(struct file *file);
