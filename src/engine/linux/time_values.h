/* Times as system calls take and give them. Times too large for nanoseconds become NO_DEADLINE. */
#pragma once

#include <sys/time.h>
#include <time.h>

#include "engine/memory/guest.h"

/* These return 0, -EINVAL or -EFAULT. */
long time_from_timespec(struct timespec value, int64_t *time_ns);
long time_from_timeval(struct timeval value, int64_t *time_ns);
long time_copy_in(guest_addr timespec, int64_t *time_ns);
long time_copy_out(guest_addr timespec, int64_t time_ns);

/* A timeout as a deadline; a null one is NO_DEADLINE. The first keeps its deadline when the call
 * is restarted. The second is a time on a clock that is `offset_ns` ahead of the monotonic one. */
long time_relative_deadline(guest_addr timespec, int64_t *deadline_ns);
long time_absolute_deadline(guest_addr timespec, int64_t offset_ns, int64_t *deadline_ns);

/* For ppoll and its kin. Linux ignores a failure here: the timeout may be in read-only memory. */
long time_write_left(guest_addr timespec, int64_t deadline_ns);

struct timespec time_to_timespec(int64_t time_ns);
struct timeval time_to_timeval(int64_t time_ns);
