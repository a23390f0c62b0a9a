/* Interval timers, POSIX timers and timerfds. */
#include <errno.h>
#include <sys/timerfd.h>

#include "engine/io/descriptors.h"
#include "engine/io/timerfd.h"
#include "engine/linux/handlers.h"
#include "engine/linux/time_values.h"
#include "engine/task/process_timers.h"
#include "engine/task/signal.h"

static long write_itimerval(guest_addr address, struct timer_setting setting)
{
    /* A running timer never shows 0. */
    int64_t value_ns = setting.value_ns ? MAX(setting.value_ns, NS_PER_US) : 0;
    struct itimerval value = {time_to_timeval(setting.interval_ns), time_to_timeval(value_ns)};

    return guest_copy_out(address, &value, sizeof value);
}

long sys_getitimer(uint32_t which, guest_addr address)
{
    if (which > ITIMER_PROF)
        return -EINVAL;
    return write_itimerval(address, timer_get(process_timers_interval(which)));
}

long sys_setitimer(uint32_t which, guest_addr new_address, guest_addr old_address)
{
    struct itimerval value = {0};
    struct timer_setting setting;

    if (new_address && !guest_read(new_address, &value, sizeof value))
        return -EFAULT;
    if (which > ITIMER_PROF || time_from_timeval(value.it_value, &setting.value_ns) ||
        time_from_timeval(value.it_interval, &setting.interval_ns))
        return -EINVAL;
    struct timer *timer = process_timers_interval(which);
    struct timer_setting old = timer_get(timer);

    if (which == ITIMER_REAL && !setting.value_ns)
        setting.interval_ns = 0;
    timer_set(timer, setting, false);
    return old_address ? write_itimerval(old_address, old) : 0;
}

long sys_alarm(uint32_t seconds)
{
    struct timer *timer = process_timers_interval(ITIMER_REAL);
    int64_t left_ns = timer_get(timer).value_ns;

    timer_set(timer, (struct timer_setting){.value_ns = seconds * NS_PER_SECOND}, false);
    return left_ns ? MAX((left_ns - NS_PER_SECOND / 2) / NS_PER_SECOND + 1, 1) : 0;
}

static long read_itimerspec(guest_addr address, struct timer_setting *setting)
{
    long error = time_copy_in(address + offsetof(struct itimerspec, it_value), &setting->value_ns);

    return error ? error : time_copy_in(address, &setting->interval_ns);
}

static long write_itimerspec(guest_addr address, struct timer_setting setting)
{
    struct itimerspec value = {time_to_timespec(setting.interval_ns),
                               time_to_timespec(setting.value_ns)};

    return guest_copy_out(address, &value, sizeof value);
}

static long create_for_event(const struct guest_clock *clock, guest_addr address)
{
    struct thread *thread = NULL;
    struct sigevent event;

    if (!address)
        return process_timers_create(clock, SIGALRM, NULL, NULL);
    if (!guest_read(address, &event, sizeof event))
        return -EFAULT;
    if (event.sigev_notify == SIGEV_NONE)
        return process_timers_create(clock, 0, NULL, NULL);
    if (event.sigev_notify == SIGEV_THREAD_ID) {
        thread = thread_find(event._sigev_un._tid);
        if (!thread || thread->process != current->process)
            return -EINVAL;
    } else if (event.sigev_notify != SIGEV_SIGNAL && event.sigev_notify != SIGEV_THREAD) {
        return -EINVAL;
    }
    if (event.sigev_signo < 1 || event.sigev_signo > SIGNAL_COUNT)
        return -EINVAL;
    return process_timers_create(clock, event.sigev_signo, &event.sigev_value, thread);
}

long sys_timer_create(int clock_id, guest_addr event, guest_addr id_address)
{
    struct guest_clock clock;

    if (guest_clock_find(clock_id, &clock))
        return -EINVAL;
    int id = guest_clock_has_timers(clock_id) ? create_for_event(&clock, event) : -EOPNOTSUPP;

    if (id < 0)
        return id;
    if (guest_write(id_address, &id, sizeof id))
        return 0;
    process_timers_delete(process_timers_find(id));
    return -EFAULT;
}

long sys_timer_settime(int id, int flags, guest_addr new_address, guest_addr old_address)
{
    struct signal_timer *timer = process_timers_find(id);
    struct timer_setting setting;
    long error = new_address ? read_itimerspec(new_address, &setting) : -EINVAL;

    if (error || !timer)
        return error ? error : -EINVAL;
    struct timer_setting old = timer_get(&timer->timer);

    timer->overrun = 0;
    if (!setting.value_ns)
        setting.interval_ns = 0;
    timer_set(&timer->timer, setting, flags & TIMER_ABSTIME);
    return old_address ? write_itimerspec(old_address, old) : 0;
}

long sys_timer_gettime(int id, guest_addr address)
{
    struct signal_timer *timer = process_timers_find(id);

    return timer ? write_itimerspec(address, timer_get(&timer->timer)) : -EINVAL;
}

long sys_timer_getoverrun(int id)
{
    struct signal_timer *timer = process_timers_find(id);

    return timer ? timer->overrun : -EINVAL;
}

long sys_timer_delete(int id)
{
    struct signal_timer *timer = process_timers_find(id);

    if (!timer)
        return -EINVAL;
    process_timers_delete(timer);
    return 0;
}

long sys_timerfd_create(int clock_id, int flags)
{
    struct guest_clock clock;

    if ((flags & ~(TFD_CLOEXEC | TFD_NONBLOCK)) || guest_clock_find(clock_id, &clock) ||
        !guest_clock_has_timers(clock_id) || clock.process || clock_id == CLOCK_TAI)
        return -EINVAL;
    return descriptor_install(timerfd_open(&clock, flags & TFD_NONBLOCK), flags & TFD_CLOEXEC);
}

static long find_timerfd(int fd, struct timer **timer)
{
    struct file *file = descriptor_file(fd);

    if (!file)
        return -EBADF;
    *timer = timerfd_timer(file);
    return *timer ? 0 : -EINVAL;
}

long sys_timerfd_settime(int fd, int flags, guest_addr new_address, guest_addr old_address)
{
    struct timer_setting setting;
    struct timer *timer;
    long error = read_itimerspec(new_address, &setting);

    if (!error)
        error = flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET) ? -EINVAL
                                                                       : find_timerfd(fd, &timer);
    if (error)
        return error;
    struct timer_setting old = timer_get(timer);

    timer_set(timer, setting, flags & TFD_TIMER_ABSTIME);
    return old_address ? write_itimerspec(old_address, old) : 0;
}

long sys_timerfd_gettime(int fd, guest_addr address)
{
    struct timer *timer;
    long error = find_timerfd(fd, &timer);

    return error ? error : write_itimerspec(address, timer_get(timer));
}
