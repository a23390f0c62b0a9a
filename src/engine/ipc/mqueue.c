#include "engine/ipc/mqueue.h"

#include <errno.h>
#include <poll.h>
#include <string.h>

#include "engine/ipc/object.h"
#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/task/signal.h"

/* What CAP_SYS_RESOURCE allows. */
enum {
    HARD_MESSAGE_LIMIT = 65536,
    HARD_MESSAGE_BYTES = 16 << 20,
};

struct mqueue {
    struct list_node in_names;
    int references; /* its name is one */
    char *name;
    struct ipc_perm permissions;
    long capacity, message_bytes, count;
    struct list messages; /* highest priority first */
    struct wait_queue changes;
    int receivers;
    struct file *notifier; /* through which a notification was asked for, or null */
    int notified_pid;
    siginfo_t notification;
};

struct mqueue_file {
    struct file file;
    struct mqueue *queue;
};

struct letter {
    struct list_node node;
    unsigned priority;
    size_t size;
    char text[];
};

static RUN_SHARED struct list names;
static RUN_SHARED int queue_count;

static struct mqueue *queue_of(struct file *file)
{
    return CONTAINER_OF(file, struct mqueue_file, file)->queue;
}

static void release(struct mqueue *queue)
{
    if (--queue->references > 0)
        return;
    LIST_FOR_EACH(struct letter, letter, &queue->messages, node)
        shared_free(letter);
    queue_count--;
    shared_free(queue->name);
    shared_free(queue);
}

static uint32_t mqueue_poll(struct file *file)
{
    const struct mqueue *queue = queue_of(file);

    return (queue->count > 0 ? POLLIN | POLLRDNORM : 0) |
           (queue->count < queue->capacity ? POLLOUT | POLLWRNORM : 0);
}

static void mqueue_destroy(struct file *file)
{
    if (queue_of(file)->notifier == file)
        queue_of(file)->notifier = NULL;
    release(queue_of(file));
    shared_free(file);
}

static const struct file_ops mqueue_ops = {
    .name = "[mqueue]",
    .poll = mqueue_poll,
    .destroy = mqueue_destroy,
};

bool mqueue_is_queue(const struct file *file)
{
    return file->ops == &mqueue_ops;
}

static long find(const char *name, struct mqueue **found)
{
    if (strchr(name, '/') || !strcmp(name, ".") || !strcmp(name, ".."))
        return -EACCES;
    LIST_FOR_EACH(struct mqueue, queue, &names, in_names) {
        if (!strcmp(queue->name, name)) {
            *found = queue;
            return 0;
        }
    }
    return -ENOENT;
}

static long create(const char *name, mode_t mode, const struct mq_attr *sizes, struct mqueue **made)
{
    const struct credentials *owner = &current->process->credentials;
    bool privileged = credentials_capable(CAP_SYS_RESOURCE);
    long capacity = sizes ? sizes->mq_maxmsg : MODEL_MQUEUE_MESSAGES;
    long bytes = sizes ? sizes->mq_msgsize : MODEL_MESSAGE_BYTES;

    if (capacity <= 0 || capacity > (privileged ? HARD_MESSAGE_LIMIT : MODEL_MQUEUE_MESSAGES) ||
        bytes <= 0 || bytes > (privileged ? HARD_MESSAGE_BYTES : MODEL_MESSAGE_BYTES))
        return -EINVAL;
    if (queue_count >= MODEL_MQUEUES)
        return -ENOSPC;
    if ((rlim_t)(capacity * bytes) > current->process->limits[RLIMIT_MSGQUEUE].rlim_cur)
        return -EMFILE;
    struct mqueue *queue = *made = shared_alloc(sizeof *queue);

    queue->references = 1;
    queue->name = shared_strdup(name);
    queue->permissions.uid = queue->permissions.cuid = owner->fsuid;
    queue->permissions.gid = queue->permissions.cgid = owner->fsgid;
    queue->permissions.mode = mode & ACCESSPERMS;
    queue->capacity = capacity;
    queue->message_bytes = bytes;
    list_append(&names, &queue->in_names);
    queue_count++;
    return 0;
}

static long check_open(const struct mqueue *queue, int flags)
{
    int mode = flags & O_ACCMODE;
    int access = (mode == O_WRONLY ? 0 : IPC_MAY_READ) | (mode == O_RDONLY ? 0 : IPC_MAY_WRITE);

    if ((flags & O_CREAT) && (flags & O_EXCL))
        return -EEXIST;
    if (mode == O_ACCMODE)
        return -EINVAL;
    return ipc_permits(&queue->permissions, access) || credentials_capable(CAP_DAC_OVERRIDE)
               ? 0
               : -EACCES;
}

long mqueue_open(const char *name, int flags, mode_t mode, const struct mq_attr *sizes,
                 struct file **opened)
{
    struct mqueue *queue = NULL;
    long error = find(name, &queue);

    if (!error)
        error = check_open(queue, flags);
    else if (error == -ENOENT && (flags & O_CREAT) && *name)
        error = create(name, mode, sizes, &queue);
    if (error)
        return error;
    struct mqueue_file *file = shared_alloc(sizeof *file);

    file_init(&file->file, &mqueue_ops, flags & (O_ACCMODE | O_NONBLOCK),
              S_IFREG | queue->permissions.mode);
    file->file.queue = &queue->changes;
    file->queue = queue;
    queue->references++;
    *opened = &file->file;
    return 0;
}

long mqueue_unlink(const char *name)
{
    struct mqueue *queue;
    long error = find(name, &queue);

    if (error)
        return error;
    if (queue->permissions.uid != current->process->credentials.fsuid &&
        !credentials_capable(CAP_FOWNER))
        return -EACCES;
    list_remove(&queue->in_names);
    release(queue);
    return 0;
}

static long wait_until_ready(struct file *file, uint32_t event, int64_t deadline_ns)
{
    while (!(mqueue_poll(file) & event)) {
        if (file->flags & O_NONBLOCK)
            return -EAGAIN;
        wait_add(file->queue, event);
        long error = wait_block(deadline_ns, "a POSIX message queue");

        if (error)
            return error;
    }
    return 0;
}

static void send_notification(struct mqueue *queue)
{
    struct process *process = process_find(queue->notified_pid);

    queue->notifier = NULL;
    queue->notification.si_pid = current->process->pid;
    queue->notification.si_uid = current->process->credentials.uid;
    if (process && queue->notification.si_signo)
        signal_send_to_process(process, &queue->notification);
}

static void insert(struct mqueue *queue, struct letter *letter)
{
    struct list_node *ahead = queue->messages.last;

    while (ahead && LIST_ITEM(ahead, struct letter, node)->priority < letter->priority)
        ahead = ahead->previous;
    list_insert(&queue->messages, ahead ? ahead->next : queue->messages.first, &letter->node);
    if (queue->count++ == 0 && queue->notifier && queue->receivers == 0)
        send_notification(queue);
    wait_wake_all(&queue->changes, POLLIN | POLLRDNORM);
}

long mqueue_send(struct file *file, guest_addr text, size_t size, unsigned priority,
                 int64_t deadline_ns)
{
    if (!file_is_writable(file))
        return -EBADF;
    if (size > (size_t)queue_of(file)->message_bytes)
        return -EMSGSIZE;
    struct letter *letter = shared_alloc(sizeof *letter + size);
    long error = guest_copy_in(text, letter->text, size);

    if (error || (error = wait_until_ready(file, POLLOUT, deadline_ns))) {
        shared_free(letter);
        return error;
    }
    letter->priority = priority;
    letter->size = size;
    insert(queue_of(file), letter);
    return 0;
}

long mqueue_receive(struct file *file, guest_addr text, size_t capacity, unsigned *priority,
                    int64_t deadline_ns)
{
    struct mqueue *queue = queue_of(file);

    if (!file_is_readable(file))
        return -EBADF;
    if (capacity < (size_t)queue->message_bytes)
        return -EMSGSIZE;
    queue->receivers++;
    long result = wait_until_ready(file, POLLIN, deadline_ns);

    queue->receivers--;
    if (result)
        return result;
    struct letter *letter = LIST_FIRST_ITEM(&queue->messages, struct letter, node);

    list_remove(&letter->node);
    queue->count--;
    wait_wake_all(&queue->changes, POLLOUT | POLLWRNORM);
    *priority = letter->priority;
    result = guest_write(text, letter->text, letter->size) ? (long)letter->size : -EFAULT;
    shared_free(letter);
    return result;
}

long mqueue_notify(struct file *file, int signal, union sigval value)
{
    struct mqueue *queue = queue_of(file);

    if (queue->notifier && process_find(queue->notified_pid))
        return -EBUSY;
    queue->notifier = file;
    queue->notified_pid = current->process->pid;
    queue->notification = signal_info(signal, SI_MESGQ);
    queue->notification.si_value = value;
    return 0;
}

void mqueue_cancel_notification(struct file *file)
{
    if (queue_of(file)->notified_pid == current->process->pid)
        queue_of(file)->notifier = NULL;
}

struct mq_attr mqueue_attributes(struct file *file)
{
    const struct mqueue *queue = queue_of(file);

    return (struct mq_attr){
        .mq_flags = file->flags & O_NONBLOCK,
        .mq_maxmsg = queue->capacity,
        .mq_msgsize = queue->message_bytes,
        .mq_curmsgs = queue->count,
    };
}
