/* poll, select and epoll. select is turned into a list for poll. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "engine/io/channel.h"
#include "engine/io/descriptors.h"
#include "engine/io/epoll.h"
#include "engine/linux/handlers.h"
#include "engine/linux/time_values.h"
#include "engine/task/signal.h"

enum {
    SET_COUNT = 3,
    WORD_BITS = 64
};

/* What each of select's sets asks for, and what else makes it ready. */
static const short set_asks[SET_COUNT] = {POLLIN, POLLOUT, POLLPRI};
static const short set_also[SET_COUNT] = {POLLHUP | POLLERR, POLLERR, 0};

struct poll_list {
    struct pollfd *entries;
    size_t count;
    bool for_select;
};

static short wanted_events(const struct poll_list *list, const struct pollfd *entry)
{
    short wanted = entry->events;

    for (int set = 0; set < SET_COUNT; set++)
        if (!list->for_select || (entry->events & set_asks[set]))
            wanted |= set_also[set];
    return wanted;
}

static long count_ready(const struct poll_list *list)
{
    long ready = 0;

    for (struct pollfd *entry = list->entries; entry < list->entries + list->count; entry++) {
        struct file *file = descriptor_file(entry->fd);

        if (file)
            entry->revents = file_poll(file) & wanted_events(list, entry);
        else
            entry->revents = entry->fd < 0 ? 0 : POLLNVAL;
        ready += entry->revents != 0;
    }
    return ready;
}

/* The files are held, since another thread may close them meanwhile. */
static long wait_for_change(const struct poll_list *list, int64_t deadline_ns)
{
    struct file **held = xcalloc(list->count + 1, sizeof *held);
    size_t held_count = 0;

    for (struct pollfd *entry = list->entries; entry < list->entries + list->count; entry++) {
        struct file *file = descriptor_file(entry->fd);

        if (file) {
            held[held_count++] = file_hold(file);
            wait_add(file->queue, (uint16_t)wanted_events(list, entry));
        }
    }
    long error = wait_block(deadline_ns, list->for_select ? "select" : "poll");
    for (size_t i = 0; i < held_count; i++)
        file_release(held[i]);
    free(held);
    return error;
}

static long wait_until_ready(const struct poll_list *list, int64_t deadline_ns)
{
    for (bool interrupted = false;;) {
        long ready = count_ready(list);

        if (ready)
            return ready;
        if (interrupted || signal_interrupts(current))
            return -ERESTARTNOHAND;
        if (deadline_ns <= clock_monotonic_ns())
            return 0;
        interrupted = wait_for_change(list, deadline_ns) == -ERESTARTSYS;
    }
}

static int64_t deadline_after_ms(int timeout_ms)
{
    return timeout_ms < 0 ? NO_DEADLINE : clock_deadline_after(timeout_ms * NS_PER_MS);
}

static long use_signal_mask(guest_addr address, size_t size)
{
    uint64_t mask;

    if (!address)
        return 0;
    if (size != sizeof mask)
        return -EINVAL;
    if (!guest_read(address, &mask, sizeof mask))
        return -EFAULT;
    signal_mask_during_call(mask);
    return 0;
}

static long poll_until(guest_addr entries, unsigned count, int64_t deadline_ns)
{
    size_t size = count * sizeof(struct pollfd);

    if (count > current->process->limits[RLIMIT_NOFILE].rlim_cur)
        return -EINVAL;

    struct poll_list list = {xcalloc(count + 1, sizeof(struct pollfd)), count, false};
    long result = guest_copy_in(entries, list.entries, size);
    if (result == 0)
        result = wait_until_ready(&list, deadline_ns);
    /* Only `revents` is written: other threads may change the rest during the wait. */
    for (size_t i = 0; result != -EFAULT && i < count; i++)
        if (!guest_write(entries + i * sizeof(struct pollfd) + offsetof(struct pollfd, revents),
                         &list.entries[i].revents, sizeof(short)))
            result = -EFAULT;
    free(list.entries);
    return result;
}

long sys_poll(guest_addr entries, unsigned count, int timeout_ms)
{
    return poll_until(entries, count, signal_keep_deadline(deadline_after_ms(timeout_ms)));
}

long sys_ppoll(guest_addr entries, unsigned count, guest_addr timeout, guest_addr mask,
               size_t mask_size)
{
    int64_t deadline_ns;
    long result;

    if ((result = time_relative_deadline(timeout, &deadline_ns)) ||
        (result = use_signal_mask(mask, mask_size)))
        return result;
    result = poll_until(entries, count, deadline_ns);
    time_write_left(timeout, deadline_ns);
    return result;
}

/* `bits` holds the three sets one after another, of `words` each. */
static long list_from_sets(struct poll_list *list, const uint64_t *bits, size_t words, int fd_limit)
{
    for (int fd = 0; fd < fd_limit; fd++) {
        short events = 0;

        for (int set = 0; set < SET_COUNT; set++)
            if (bits[set * words + fd / WORD_BITS] >> fd % WORD_BITS & 1)
                events |= set_asks[set];
        if (!events)
            continue;
        if (!descriptor_file_or_path(fd))
            return -EBADF;
        list->entries[list->count++] = (struct pollfd){fd, events, 0};
    }
    return 0;
}

static long sets_from_list(const struct poll_list *list, uint64_t *bits, size_t words)
{
    long ready = 0;

    memset(bits, 0, SET_COUNT * words * sizeof *bits);
    for (struct pollfd *entry = list->entries; entry < list->entries + list->count; entry++) {
        for (int set = 0; set < SET_COUNT; set++) {
            if ((entry->events & set_asks[set]) &&
                (entry->revents & (set_asks[set] | set_also[set] | POLLNVAL))) {
                bits[set * words + entry->fd / WORD_BITS] |= 1ULL << entry->fd % WORD_BITS;
                ready++;
            }
        }
    }
    return ready;
}

static long select_until(int fd_limit, const guest_addr sets[SET_COUNT], int64_t deadline_ns)
{
    if (fd_limit < 0)
        return -EINVAL;
    /* Like Linux, look no further than the table, which grows a word at a time. */
    fd_limit = MIN(fd_limit, ALIGN_UP(MAX(descriptors_size(current->descriptors), 1), WORD_BITS));

    size_t words = ALIGN_UP(fd_limit, WORD_BITS) / WORD_BITS, set_size = words * sizeof(uint64_t);
    uint64_t *bits = xcalloc(SET_COUNT * words + 1, sizeof *bits);
    struct poll_list list = {xreallocarray(NULL, fd_limit + 1, sizeof(struct pollfd)), 0, true};
    long result = 0;

    for (int set = 0; set < SET_COUNT; set++)
        if (sets[set] && !guest_read(sets[set], bits + set * words, set_size))
            result = -EFAULT;
    if (result == 0 && (result = list_from_sets(&list, bits, words, fd_limit)) == 0)
        result = wait_until_ready(&list, deadline_ns);
    if (result >= 0)
        result = sets_from_list(&list, bits, words);
    for (int set = 0; result >= 0 && set < SET_COUNT; set++)
        if (sets[set] && !guest_write(sets[set], bits + set * words, set_size))
            result = -EFAULT;
    free(list.entries);
    free(bits);
    return result;
}

long sys_select(int fd_limit, guest_addr reading, guest_addr writing, guest_addr urgent,
                guest_addr timeout)
{
    int64_t duration_ns = NO_DEADLINE, fraction_ns;
    struct timeval time;

    if (timeout) {
        if (!guest_read(timeout, &time, sizeof time))
            return -EFAULT;
        /* Unlike other calls, this one takes more than a second's worth of microseconds. */
        if (time.tv_usec < 0 || time_from_timeval((struct timeval){time.tv_sec, 0}, &duration_ns))
            return -EINVAL;
        if (__builtin_mul_overflow(time.tv_usec, NS_PER_US, &fraction_ns) ||
            __builtin_add_overflow(duration_ns, fraction_ns, &duration_ns))
            duration_ns = NO_DEADLINE;
    }

    int64_t deadline_ns = clock_deadline_after(duration_ns);
    long result = select_until(fd_limit, (guest_addr[]){reading, writing, urgent}, deadline_ns);
    time = time_to_timeval(MAX(deadline_ns - clock_monotonic_ns(), 0));
    if (deadline_ns != NO_DEADLINE)
        guest_write(timeout, &time, sizeof time);
    return result;
}

long sys_pselect6(int fd_limit, guest_addr reading, guest_addr writing, guest_addr urgent,
                  guest_addr timeout, guest_addr mask_and_size)
{
    uint64_t mask[2] = {0};
    int64_t deadline_ns;
    long result;

    if (mask_and_size && !guest_read(mask_and_size, mask, sizeof mask))
        return -EFAULT;
    if ((result = time_relative_deadline(timeout, &deadline_ns)) ||
        (result = use_signal_mask(mask[0], mask[1])))
        return result;
    result = select_until(fd_limit, (guest_addr[]){reading, writing, urgent}, deadline_ns);
    time_write_left(timeout, deadline_ns);
    return result;
}

long sys_epoll_create1(int flags)
{
    return flags & ~EPOLL_CLOEXEC ? -EINVAL : descriptor_install(epoll_new(), flags);
}

long sys_epoll_create(int size)
{
    return size > 0 ? sys_epoll_create1(0) : -EINVAL;
}

long sys_epoll_ctl(int epoll_fd, int operation, int fd, guest_addr event_address)
{
    struct file *epoll = descriptor_file(epoll_fd), *target = descriptor_file(fd);
    struct epoll_event event = {0};

    if (operation != EPOLL_CTL_DEL && !guest_read(event_address, &event, sizeof event))
        return -EFAULT;
    return epoll && target ? epoll_control(epoll, operation, fd, target, &event) : -EBADF;
}

static long epoll_until(int epoll_fd, guest_addr events, int capacity, int64_t deadline_ns)
{
    struct file *epoll = descriptor_file(epoll_fd);

    if (capacity <= 0 || (size_t)capacity > INT_MAX / sizeof(struct epoll_event))
        return -EINVAL;
    if (!epoll)
        return -EBADF;

    long result = epoll_collect(file_hold(epoll), events, capacity, deadline_ns);
    file_release(epoll);
    return result;
}

long sys_epoll_wait(int epoll_fd, guest_addr events, int capacity, int timeout_ms)
{
    return epoll_until(epoll_fd, events, capacity, deadline_after_ms(timeout_ms));
}

long sys_epoll_pwait(int epoll_fd, guest_addr events, int capacity, int timeout_ms, guest_addr mask,
                     size_t mask_size)
{
    long error = use_signal_mask(mask, mask_size);

    return error ? error : sys_epoll_wait(epoll_fd, events, capacity, timeout_ms);
}

long sys_epoll_pwait2(int epoll_fd, guest_addr events, int capacity, guest_addr timeout,
                      guest_addr mask, size_t mask_size)
{
    int64_t deadline_ns;
    long error;

    if ((error = time_relative_deadline(timeout, &deadline_ns)) ||
        (error = use_signal_mask(mask, mask_size)))
        return error;
    return epoll_until(epoll_fd, events, capacity, deadline_ns);
}
