#include "engine/linux/time_values.h"

#include <errno.h>

#include "engine/task/signal.h"

long time_from_timespec(struct timespec value, int64_t *time_ns)
{
    if (value.tv_sec < 0 || value.tv_nsec < 0 || value.tv_nsec >= NS_PER_SECOND)
        return -EINVAL;
    *time_ns = value.tv_sec < NO_DEADLINE / NS_PER_SECOND
                   ? value.tv_sec * NS_PER_SECOND + value.tv_nsec
                   : NO_DEADLINE;
    return 0;
}

long time_from_timeval(struct timeval value, int64_t *time_ns)
{
    if (value.tv_usec < 0 || value.tv_usec >= NS_PER_SECOND / NS_PER_US)
        return -EINVAL;
    return time_from_timespec((struct timespec){value.tv_sec, value.tv_usec * NS_PER_US}, time_ns);
}

long time_copy_in(guest_addr timespec, int64_t *time_ns)
{
    struct timespec value;

    return guest_read(timespec, &value, sizeof value) ? time_from_timespec(value, time_ns)
                                                      : -EFAULT;
}

long time_copy_out(guest_addr timespec, int64_t time_ns)
{
    struct timespec value = time_to_timespec(time_ns);

    return guest_copy_out(timespec, &value, sizeof value);
}

long time_relative_deadline(guest_addr timespec, int64_t *deadline_ns)
{
    int64_t duration_ns = NO_DEADLINE;
    long error = timespec ? time_copy_in(timespec, &duration_ns) : 0;

    *deadline_ns = signal_keep_deadline(clock_deadline_after(duration_ns));
    return error;
}

long time_absolute_deadline(guest_addr timespec, int64_t offset_ns, int64_t *deadline_ns)
{
    int64_t time_ns = NO_DEADLINE;
    long error = timespec ? time_copy_in(timespec, &time_ns) : 0;

    *deadline_ns = time_ns == NO_DEADLINE ? NO_DEADLINE : time_ns - offset_ns;
    return error;
}

long time_write_left(guest_addr timespec, int64_t deadline_ns)
{
    if (deadline_ns == NO_DEADLINE)
        return 0;
    return time_copy_out(timespec, MAX(deadline_ns - clock_monotonic_ns(), 0));
}

struct timespec time_to_timespec(int64_t time_ns)
{
    return (struct timespec){time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND};
}

struct timeval time_to_timeval(int64_t time_ns)
{
    return (struct timeval){time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND / NS_PER_US};
}
