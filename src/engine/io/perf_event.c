#include "engine/io/perf_event.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/io/perf_source.h"
#include "engine/machine/outcome.h"
#include "engine/memory/backing.h"
#include "engine/memory/shared.h"

enum {
    COUNTER_BITS = 48,
    MOST_MEMBERS = 255,
    MAPPABLE_BYTES = 1 << 26, /* the first page, and a ring that stays empty */
    FORMAT_LOST = 1 << 4,     /* from Linux 6.0 */
    KNOWN_FORMATS = 2 * FORMAT_LOST - 1,
};

struct totals {
    uint64_t count, enabled_ns;
};

struct event {
    struct file file;
    struct list_node in_run, in_group;
    struct perf_event_attr attributes;
    enum perf_source source;
    uint64_t id;
    int owner_tid;
    struct event *leader; /* or null */
    struct list members;  /* those that it leads */
    struct list taps;
    struct tap *target;    /* null once that thread has ended */
    struct totals settled; /* up to when each tap was last settled */
    uint32_t counter;      /* its number for `rdpmc`, plus 1; or 0 */
    int page_fd;           /* or -1 */
};

struct tap {
    struct list_node in_event, in_thread;
    struct event *event;
    struct thread *thread;
    bool is_enabled, is_counting, awaits_exec;
    struct totals since;
};

static const struct file_ops event_ops;
static RUN_SHARED struct list events;
static RUN_SHARED uint64_t last_id;

static struct event *event_of(struct file *file)
{
    return CONTAINER_OF(file, struct event, file);
}

static bool is_leader_enabled(const struct tap *tap)
{
    LIST_FOR_EACH(struct tap, other, &tap->thread->perf_taps, in_thread)
        if (other->event == tap->event->leader)
            return other->is_enabled;
    return true;
}

/* Adds what the tap has counted to its event, and lets it go on as its switches now say. */
static void settle_tap(struct tap *tap)
{
    struct totals now = {perf_source_total(tap->event->source, tap->thread),
                         perf_source_total(PERF_SOURCE_TASK_CLOCK, tap->thread)};

    if (tap->is_counting) {
        tap->event->settled.count += now.count - tap->since.count;
        tap->event->settled.enabled_ns += now.enabled_ns - tap->since.enabled_ns;
    }
    tap->since = now;
    tap->is_counting = tap->is_enabled && is_leader_enabled(tap);
}

/* The count is `offset` plus what `rdpmc` gives, which is the thread's total in 48 bits. */
static void publish(const struct event *event)
{
    const struct tap *tap = event->target;
    bool is_live = event->counter && tap && tap->is_counting;
    static RUN_SHARED uint32_t version;
    struct perf_event_mmap_page page = {
        .lock = version += 2,
        .index = is_live ? event->counter : 0,
        .offset = (int64_t)(event->settled.count - (is_live ? tap->since.count : 0)),
        .time_enabled = event->settled.enabled_ns,
        .time_running = event->settled.enabled_ns,
        .cap_bit0_is_deprecated = true,
        .cap_user_rdpmc = event->counter != 0,
        .pmc_width = COUNTER_BITS,
        .size = offsetof(struct perf_event_mmap_page, __reserved),
    };

    if (event->page_fd >= 0)
        backing_prepare_change();
    if (event->page_fd >= 0 && pwrite(event->page_fd, &page, page.size, 0) != page.size)
        die_errno("cannot update the page of a perf event");
}

static void settle_event(struct event *event)
{
    LIST_FOR_EACH(struct tap, tap, &event->taps, in_event)
        settle_tap(tap);
}

static void settle_group(struct event *event)
{
    settle_event(event);
    publish(event);
    LIST_FOR_EACH(struct event, member, &event->members, in_group)
        settle_group(member);
}

static struct tap *add_tap(struct event *event, struct thread *thread, bool is_enabled,
                           bool awaits_exec)
{
    struct tap *tap = shared_alloc(sizeof *tap);

    *tap = (struct tap){
        .event = event, .thread = thread, .is_enabled = is_enabled, .awaits_exec = awaits_exec};
    list_append(&event->taps, &tap->in_event);
    list_append(&thread->perf_taps, &tap->in_thread);
    settle_tap(tap);
    return tap;
}

static void remove_tap(struct tap *tap)
{
    settle_tap(tap);
    if (tap->event->target == tap)
        tap->event->target = NULL;
    list_remove(&tap->in_event);
    list_remove(&tap->in_thread);
    shared_free(tap);
}

static uint64_t *put_value(uint64_t *next, struct event *event, uint64_t format)
{
    settle_event(event);
    *next++ = event->settled.count;
    if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
        *next++ = event->settled.enabled_ns;
    if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
        *next++ = event->settled.enabled_ns;
    if (format & PERF_FORMAT_ID)
        *next++ = event->id;
    if (format & FORMAT_LOST)
        *next++ = 0;
    return next;
}

/* A group starts as a single event does, with the number of events in the place of the count. */
static long event_read(struct file *file, struct transfer *transfer)
{
    const uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    struct event *event = event_of(file), *leader = event->leader ?: event;
    uint64_t format = event->attributes.read_format, words[3 * (MOST_MEMBERS + 2)], *next;

    if (format & PERF_FORMAT_GROUP) {
        next = put_value(put_value(words, leader, format & times), leader, format & ~times);
        words[0] = 1;
        LIST_FOR_EACH(struct event, member, &leader->members, in_group) {
            next = put_value(next, member, format & ~times);
            words[0]++;
        }
    } else {
        next = put_value(words, event, format);
    }

    size_t size = (next - words) * sizeof *words;

    return transfer->size < size ? -ENOSPC : transfer_put(transfer, words, size);
}

static void apply(struct event *event, uint32_t request)
{
    settle_event(event);
    if (request == PERF_EVENT_IOC_RESET)
        event->settled.count = 0;
    else
        LIST_FOR_EACH(struct tap, tap, &event->taps, in_event)
            tap->is_enabled = request == PERF_EVENT_IOC_ENABLE;
    settle_group(event);
}

static long event_ioctl(struct file *file, uint32_t request, guest_addr argument)
{
    struct event *event = event_of(file), *leader = event->leader ?: event;

    switch (request) {
    case PERF_EVENT_IOC_ENABLE:
    case PERF_EVENT_IOC_DISABLE:
    case PERF_EVENT_IOC_RESET:
        apply(argument & PERF_IOC_FLAG_GROUP ? leader : event, request);
        if (argument & PERF_IOC_FLAG_GROUP)
            LIST_FOR_EACH(struct event, member, &leader->members, in_group)
                apply(member, request);
        return 0;
    case PERF_EVENT_IOC_ID:
        return guest_copy_out(argument, &event->id, sizeof event->id);
    default: /* the rest are for sampling */
        return _IOC_TYPE(request) == _IOC_TYPE(PERF_EVENT_IOC_ID) ? -EINVAL : -ENOTTY;
    }
}

static long event_map(struct file *file, struct map_source *source)
{
    struct event *event = event_of(file);

    if (event->attributes.inherit)
        return -EINVAL;
    if (event->page_fd < 0 && (event->page_fd = memfd_create("perf_event", MFD_CLOEXEC)) < 0)
        return -ENOMEM;
    if (ftruncate(event->page_fd, MAPPABLE_BYTES) != 0)
        return -ENOMEM;
    settle_group(event);
    source->host_fd = event->page_fd;
    source->path = "anon_inode:[perf_event]";
    source->device = file->device;
    source->inode = file->inode;
    return 0;
}

/* Without samples there is never anything to wait for. */
static uint32_t event_poll(struct file *file)
{
    (void)file;
    return POLLHUP;
}

static void event_destroy(struct file *file)
{
    struct event *event = event_of(file);

    LIST_FOR_EACH(struct tap, tap, &event->taps, in_event)
        remove_tap(tap);
    publish(event);
    if (event->page_fd >= 0)
        close(event->page_fd);
    if (event->leader) {
        list_remove(&event->in_group);
        file_release(&event->leader->file);
    }
    list_remove(&event->in_run);
    shared_free(event);
}

static const struct file_ops event_ops = {
    .name = "[perf_event]",
    .read = event_read,
    .poll = event_poll,
    .ioctl = event_ioctl,
    .map = event_map,
    .destroy = event_destroy,
};

static const struct tap *find_counter(const struct thread *thread, uint32_t counter)
{
    LIST_FOR_EACH(struct tap, tap, &thread->perf_taps, in_thread)
        if (tap->event->counter == counter && tap->event->target == tap)
            return tap;
    return NULL;
}

static long check_leader(struct file *file, const struct perf_event_attr *attributes,
                         const struct thread *target)
{
    if (file->ops != &event_ops)
        return -EBADF;

    const struct event *leader = event_of(file);
    size_t members = 0;

    if (leader->leader || !leader->target || leader->target->thread != target ||
        leader->attributes.inherit != attributes->inherit || attributes->pinned ||
        attributes->exclusive)
        return -EINVAL;
    LIST_FOR_EACH(struct event, member, &leader->members, in_group)
        members++;
    return members < MOST_MEMBERS ? 0 : -E2BIG;
}

long perf_event_create(const struct perf_event_attr *attributes, struct thread *target,
                       struct file *leader, struct file **created)
{
    enum perf_source source = perf_source_of(attributes);
    long error = leader ? check_leader(leader, attributes, target) : 0;

    if (error || attributes->read_format & ~(uint64_t)KNOWN_FORMATS)
        return error ?: -EINVAL;
    if (!source)
        return -ENOENT;

    struct event *event = shared_alloc(sizeof *event);

    file_init(&event->file, &event_ops, O_RDWR, 0600);
    event->attributes = *attributes;
    event->source = source;
    event->id = ++last_id;
    event->owner_tid = current->tid;
    event->page_fd = -1;
    if (attributes->type != PERF_TYPE_SOFTWARE)
        for (event->counter = 1; find_counter(target, event->counter);)
            event->counter++;
    if (leader) {
        event->leader = event_of(file_hold(leader));
        list_append(&event->leader->members, &event->in_group);
    }
    list_append(&events, &event->in_run);
    event->target = add_tap(event, target, !attributes->disabled, attributes->enable_on_exec);
    *created = &event->file;
    return 0;
}

/* A leader's tap comes before those of its members. */
void perf_events_inherit(struct thread *child)
{
    LIST_FOR_EACH(struct tap, tap, &current->perf_taps, in_thread) {
        const struct perf_event_attr *attributes = &tap->event->attributes;

        if (attributes->inherit &&
            (!attributes->inherit_thread || child->process == current->process))
            add_tap(tap->event, child, tap->is_enabled, tap->awaits_exec);
    }
}

void perf_events_exec(void)
{
    LIST_FOR_EACH(struct tap, tap, &current->perf_taps, in_thread) {
        tap->is_enabled =
            (tap->is_enabled || tap->awaits_exec) && !tap->event->attributes.remove_on_exec;
        tap->awaits_exec = false;
        settle_tap(tap);
    }
}

void perf_events_exit(void)
{
    LIST_FOR_EACH(struct tap, tap, &current->perf_taps, in_thread) {
        const struct event *event = tap->event;

        remove_tap(tap);
        publish(event);
    }
}

void perf_events_switch_own(bool is_enabled)
{
    LIST_FOR_EACH(struct event, event, &events, in_run)
        if (event->owner_tid == current->tid)
            apply(event, is_enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE);
}

bool perf_events_read_counter(const struct thread *thread, uint32_t number, uint64_t *value)
{
    const struct tap *tap = number + 1 ? find_counter(thread, number + 1) : NULL;

    if (!tap || tap->event->page_fd < 0)
        return false;
    *value = perf_source_total(tap->event->source, thread) & ((1ULL << COUNTER_BITS) - 1);
    return true;
}
