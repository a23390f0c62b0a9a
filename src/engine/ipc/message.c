/* A waiter holds nothing: it finds its queue by id again after each wait. */
#include "engine/ipc/message.h"

#include <errno.h>
#include <sys/msg.h>

#include "engine/machine/model.h"
#include "engine/memory/shared.h"

struct queued_message {
    struct list_node node;
    size_t size;
    long type; /* it and the text are laid out as the guest's buffer is */
    char text[];
};

RUN_SHARED struct ipc_table message_table;

long message_get(key_t key, int flags)
{
    struct ipc_object *object;
    long error = ipc_find_by_key(&message_table, key, flags, MODEL_MESSAGE_QUEUES, &object);

    if (error || object)
        return error ? error : object->id;
    struct message_queue *queue = shared_alloc(sizeof *queue);

    queue->capacity_bytes = MODEL_MESSAGE_QUEUE_BYTES;
    ipc_add(&message_table, &queue->object, key, flags);
    return queue->object.id;
}

static long find_queue(int id, int access, struct message_queue **queue)
{
    struct ipc_object *object;
    long error = ipc_find(&message_table, id, access, &object);

    *queue = (struct message_queue *)object;
    return error;
}

static long wait_for_change(struct wait_queue *waiters, int access, struct message_queue **queue)
{
    int id = (*queue)->object.id;

    if (wait_on(waiters, NO_DEADLINE, "a System V message queue"))
        return -ERESTARTNOHAND;
    long error = find_queue(id, access, queue);

    return error == -EINVAL ? -EIDRM : error;
}

static long deliver(int id, struct queued_message *message, int flags)
{
    struct message_queue *queue;
    long error = find_queue(id, IPC_MAY_WRITE, &queue);

    while (!error && (queue->used_bytes + message->size > queue->capacity_bytes ||
                      queue->count >= queue->capacity_bytes))
        error =
            flags & IPC_NOWAIT ? -EAGAIN : wait_for_change(&queue->senders, IPC_MAY_WRITE, &queue);
    if (error)
        return error;
    list_append(&queue->messages, &message->node);
    queue->count++;
    queue->used_bytes += message->size;
    queue->sender_pid = current->process->pid;
    queue->sent_s = ipc_now_s();
    wait_wake_all(&queue->receivers, 0);
    return 0;
}

long message_send(int id, guest_addr buffer, size_t size, int flags)
{
    if (size > MODEL_MESSAGE_BYTES)
        return -EINVAL;
    struct queued_message *message = shared_alloc(sizeof *message + size);
    long error = guest_copy_in(buffer, (char *)message + offsetof(struct queued_message, type),
                               sizeof(long) + size);

    message->size = size;
    if (!error)
        error = message->type < 1 ? -EINVAL : deliver(id, message, flags);
    if (error)
        shared_free(message);
    return error;
}

static struct queued_message *select_message(struct message_queue *queue, long type, int flags)
{
    struct queued_message *lowest = NULL;

    LIST_FOR_EACH(struct queued_message, message, &queue->messages, node) {
        if (type == 0 || (type > 0 && (message->type == type) != !!(flags & MSG_EXCEPT)))
            return message;
        if (type < 0 && message->type + type <= 0 && (!lowest || message->type < lowest->type))
            lowest = message;
    }
    return lowest;
}

long message_receive(int id, guest_addr buffer, size_t capacity, long type, int flags)
{
    struct message_queue *queue;
    struct queued_message *message = NULL;

    if ((ssize_t)capacity < 0 || (flags & MSG_COPY))
        return flags & MSG_COPY ? -ENOSYS : -EINVAL;
    long error = find_queue(id, IPC_MAY_READ, &queue);

    while (!error && !(message = select_message(queue, type, flags)))
        error =
            flags & IPC_NOWAIT ? -ENOMSG : wait_for_change(&queue->receivers, IPC_MAY_READ, &queue);
    if (error)
        return error;
    if (message->size > capacity && !(flags & MSG_NOERROR))
        return -E2BIG;
    size_t size = MIN(message->size, capacity);

    list_remove(&message->node);
    queue->count--;
    queue->used_bytes -= message->size;
    queue->receiver_pid = current->process->pid;
    queue->received_s = ipc_now_s();
    wait_wake_all(&queue->senders, 0);
    error = guest_copy_out(buffer, (char *)message + offsetof(struct queued_message, type),
                           sizeof(long) + size);
    shared_free(message);
    return error ? error : (long)size;
}

void message_remove(struct message_queue *queue)
{
    wait_wake_all(&queue->senders, 0);
    wait_wake_all(&queue->receivers, 0);
    LIST_FOR_EACH(struct queued_message, message, &queue->messages, node)
        shared_free(message);
    ipc_remove(&message_table, &queue->object);
    shared_free(queue);
}
