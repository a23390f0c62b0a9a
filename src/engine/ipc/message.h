/* System V message queues. */
#pragma once

#include "engine/ipc/object.h"

struct message_queue {
    struct ipc_object object;
    struct list messages;
    uint64_t count, used_bytes, capacity_bytes;
    int sender_pid, receiver_pid;
    int64_t sent_s, received_s;
    struct wait_queue senders, receivers;
};

extern struct ipc_table message_table;

/* These are msgget, msgsnd and msgrcv. */
long message_get(key_t key, int flags);
long message_send(int id, guest_addr buffer, size_t size, int flags);
long message_receive(int id, guest_addr buffer, size_t capacity, long type, int flags);

void message_remove(struct message_queue *queue);
