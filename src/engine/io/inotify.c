#include "engine/io/inotify.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>

#include "engine/io/channel.h"
#include "engine/io/packets.h"
#include "engine/machine/model.h"
#include "engine/memory/shared.h"

struct inotify {
    struct file file;
    struct list watches;
    struct packet_queue events;
    int last_watch_id;
};

struct inotify_watch {
    struct inotify *inotify;
    uint64_t device, inode;
    int id;
    uint32_t mask;
    struct list_node in_inotify, in_subject;
};

static const struct file_ops inotify_ops;
static RUN_SHARED struct shared_map subjects; /* a list of watches for each watched file */
static RUN_SHARED struct shared_map watches_by_id;
static RUN_SHARED uint32_t last_cookie;
static RUN_SHARED int instance_count;

bool file_is_inotify(const struct file *file)
{
    return file->ops == &inotify_ops;
}

static struct inotify *inotify_of(struct file *file)
{
    return file_is_inotify(file) ? CONTAINER_OF(file, struct inotify, file) : NULL;
}

static void queue_event(const struct inotify_watch *watch, uint32_t mask, const char *name,
                        uint32_t cookie)
{
    struct inotify *inotify = watch->inotify;
    const struct packet *last = packets_last(&inotify->events);
    union {
        struct inotify_event event;
        char bytes[sizeof(struct inotify_event) + NAME_MAX + 1];
    } record = {.bytes = {0}};

    if (inotify->events.count >= MODEL_INOTIFY_EVENTS) {
        record.event = (struct inotify_event){.wd = -1, .mask = IN_Q_OVERFLOW};
    } else {
        record.event = (struct inotify_event){.wd = watch->id, .mask = mask, .cookie = cookie};
        if (name) {
            size_t length = strnlen(name, NAME_MAX);
            memcpy(record.bytes + sizeof record.event, name, length);
            record.event.len = ALIGN_UP(length + 1, sizeof record.event);
        }
    }
    size_t size = sizeof record.event + record.event.len;
    if (last && packet_size(last) == size && memcmp(last->data, &record, size) == 0)
        return;
    packets_append(&inotify->events, packet_from_bytes(&record, size, 0));
    wait_wake(inotify->file.queue, EVENTS_READ);
}

static void watch_remove(struct inotify_watch *watch)
{
    struct list *subject = watch->in_subject.list;

    list_remove(&watch->in_inotify);
    list_remove(&watch->in_subject);
    if (list_is_empty(subject)) {
        shared_map_set(&subjects, watch->device, watch->inode, NULL);
        shared_free(subject);
    }
    shared_map_set(&watches_by_id, (uintptr_t)watch->inotify, watch->id, NULL);
    shared_free(watch);
}

static void watch_end(struct inotify_watch *watch)
{
    queue_event(watch, IN_IGNORED, NULL, 0);
    watch_remove(watch);
}

bool inotify_is_watching(void)
{
    return subjects.count > 0;
}

void inotify_report(uint64_t device, uint64_t inode, uint32_t mask, const char *name,
                    uint32_t cookie)
{
    struct list *subject = shared_map_find(&subjects, device, inode);

    if (!subject)
        return;
    if (mask & (IN_DELETE_SELF | IN_MOVE_SELF))
        mask &= ~IN_ISDIR;
    LIST_FOR_EACH(struct inotify_watch, watch, subject, in_subject) {
        bool wanted = watch->mask & mask & IN_ALL_EVENTS;

        if (wanted)
            queue_event(watch, mask, name, cookie);
        if ((mask & IN_DELETE_SELF) || (wanted && (watch->mask & IN_ONESHOT)))
            watch_end(watch);
    }
}

uint32_t inotify_new_cookie(void)
{
    return ++last_cookie;
}

static struct inotify_watch *find_watch(const struct list *subject, const struct inotify *inotify)
{
    LIST_FOR_EACH(struct inotify_watch, watch, subject, in_subject)
        if (watch->inotify == inotify)
            return watch;
    return NULL;
}

long inotify_watch(struct file *file, uint64_t device, uint64_t inode, uint32_t mask)
{
    struct inotify *inotify = inotify_of(file);
    struct list *subject = shared_map_find(&subjects, device, inode);
    struct inotify_watch *watch = subject ? find_watch(subject, inotify) : NULL;

    if (!inotify)
        return -EINVAL;
    if (watch) {
        if (mask & IN_MASK_CREATE)
            return -EEXIST;
        watch->mask = mask | (mask & IN_MASK_ADD ? watch->mask : 0);
        return watch->id;
    }
    if (watches_by_id.count >= MODEL_INOTIFY_WATCHES || inotify->last_watch_id == INT_MAX)
        return -ENOSPC;
    if (!subject) {
        subject = shared_alloc(sizeof *subject);
        shared_map_set(&subjects, device, inode, subject);
    }
    watch = shared_alloc(sizeof *watch);
    *watch = (struct inotify_watch){inotify, device, inode, ++inotify->last_watch_id, .mask = mask};
    list_append(subject, &watch->in_subject);
    list_append(&inotify->watches, &watch->in_inotify);
    shared_map_set(&watches_by_id, (uintptr_t)inotify, watch->id, watch);
    return watch->id;
}

long inotify_unwatch(struct file *file, int watch_id)
{
    struct inotify_watch *watch =
        shared_map_find(&watches_by_id, (uintptr_t)inotify_of(file), watch_id);

    if (!watch)
        return -EINVAL;
    watch_end(watch);
    return 0;
}

static long inotify_read(struct file *file, struct transfer *transfer)
{
    struct packet_queue *events = &CONTAINER_OF(file, struct inotify, file)->events;
    size_t total = 0;

    while (events->count == 0) {
        if (transfer->nonblocking)
            return -EAGAIN;
        long error = channel_wait(file->queue, POLLIN, NO_DEADLINE, "an inotify event");
        if (error)
            return error;
    }
    LIST_FOR_EACH(struct packet, event, &events->packets, node) {
        if (packet_size(event) > transfer->size - transfer->done)
            break;
        long count = transfer_put(transfer, event->data, packet_size(event));
        packets_drop(events, event);
        if (count < 0)
            return count;
        total += count;
    }
    return count_or_error(total, -EINVAL);
}

static uint32_t inotify_poll(struct file *file)
{
    return CONTAINER_OF(file, struct inotify, file)->events.count ? EVENTS_READ : 0;
}

static long inotify_ioctl(struct file *file, uint32_t request, guest_addr argument)
{
    if (request != FIONREAD)
        return -ENOTTY;
    return channel_put_int(argument, CONTAINER_OF(file, struct inotify, file)->events.bytes);
}

static void inotify_destroy(struct file *file)
{
    struct inotify *inotify = CONTAINER_OF(file, struct inotify, file);

    LIST_FOR_EACH(struct inotify_watch, watch, &inotify->watches, in_inotify)
        watch_remove(watch);
    packets_clear(&inotify->events);
    shared_free(inotify);
    instance_count--;
}

static const struct file_ops inotify_ops = {
    .name = "inotify",
    .read = inotify_read,
    .poll = inotify_poll,
    .ioctl = inotify_ioctl,
    .destroy = inotify_destroy,
};

struct file *inotify_create(int flags)
{
    if (instance_count == MODEL_INOTIFY_INSTANCES)
        return NULL;
    instance_count++;

    struct inotify *inotify = shared_alloc(sizeof *inotify);

    file_init(&inotify->file, &inotify_ops, O_RDONLY | (flags & IN_NONBLOCK), 0600);
    return &inotify->file;
}
