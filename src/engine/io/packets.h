/* A queue of packets in shared memory, read either one at a time or as a stream of bytes. */
#pragma once

#include "engine/io/file.h"

struct packet {
    struct list_node node;
    size_t start, end, capacity; /* of the unread data */
    char *data;
    _Alignas(8) char envelope[]; /* what the queue's owner keeps with the data */
};

/* Zeroed memory is an empty queue. */
struct packet_queue {
    struct list packets;
    size_t count, bytes;
};

static inline size_t packet_size(const struct packet *packet)
{
    return packet->end - packet->start;
}

static inline struct packet *packets_first(const struct packet_queue *queue)
{
    return LIST_FIRST_ITEM(&queue->packets, struct packet, node);
}

static inline struct packet *packets_last(const struct packet_queue *queue)
{
    return LIST_ITEM(queue->packets.last, struct packet, node);
}

static inline struct packet *packet_next(const struct packet *packet)
{
    return LIST_ITEM(packet->node.next, struct packet, node);
}

/* These make a packet that is in no queue, with a zeroed envelope. The last gives null for a bad
 * address. */
struct packet *packet_new(size_t capacity, size_t envelope_size);
struct packet *packet_from_bytes(const void *data, size_t size, size_t envelope_size);
struct packet *packet_from_transfer(struct transfer *transfer, size_t size, size_t envelope_size);

void packets_append(struct packet_queue *queue, struct packet *packet);
void packets_drop(struct packet_queue *queue, struct packet *packet);
void packets_clear(struct packet_queue *queue);

/* As a stream. Writing and peeking return a count or -EFAULT. */
long packets_write(struct packet_queue *queue, struct transfer *transfer, size_t size);
long packets_peek(const struct packet_queue *queue, size_t skipped, struct transfer *transfer,
                  size_t size);
void packets_discard(struct packet_queue *queue, size_t size);
