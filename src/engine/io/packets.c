#include "engine/io/packets.h"

#include <errno.h>
#include <string.h>

#include "engine/io/channel.h"
#include "engine/memory/shared.h"

/* Small writes share a packet, and large ones are split, so memory follows the bytes queued. */
enum {
    STREAM_LEAST_BYTES = 400,
    STREAM_MOST_BYTES = 32000
};

struct packet *packet_new(size_t capacity, size_t envelope_size)
{
    struct packet *packet = shared_alloc(sizeof *packet + envelope_size + capacity);

    packet->capacity = capacity;
    packet->data = packet->envelope + envelope_size;
    return packet;
}

struct packet *packet_from_bytes(const void *data, size_t size, size_t envelope_size)
{
    struct packet *packet = packet_new(size, envelope_size);

    memcpy(packet->data, data, size);
    packet->end = size;
    return packet;
}

struct packet *packet_from_transfer(struct transfer *transfer, size_t size, size_t envelope_size)
{
    struct packet *packet = packet_new(size, envelope_size);

    if (transfer_get(transfer, packet->data, size) < 0) {
        shared_free(packet);
        return NULL;
    }
    packet->end = size;
    return packet;
}

void packets_append(struct packet_queue *queue, struct packet *packet)
{
    list_append(&queue->packets, &packet->node);
    queue->count++;
    queue->bytes += packet_size(packet);
}

void packets_drop(struct packet_queue *queue, struct packet *packet)
{
    list_remove(&packet->node);
    queue->count--;
    queue->bytes -= packet_size(packet);
    shared_free(packet);
}

void packets_clear(struct packet_queue *queue)
{
    LIST_FOR_EACH(struct packet, packet, &queue->packets, node)
        packets_drop(queue, packet);
}

long packets_write(struct packet_queue *queue, struct transfer *transfer, size_t size)
{
    size_t total = 0;

    size = MIN(size, transfer->size - transfer->done);
    while (total < size) {
        struct packet *last = packets_last(queue);

        if (!last || last->end == last->capacity) {
            last = packet_new(MIN(MAX(size - total, STREAM_LEAST_BYTES), STREAM_MOST_BYTES), 0);
            packets_append(queue, last);
        }
        long count = transfer_get(transfer, last->data + last->end,
                                  MIN(size - total, last->capacity - last->end));
        if (count < 0) {
            if (last->end == 0)
                packets_drop(queue, last);
            return count_or_error(total, count);
        }
        last->end += count;
        queue->bytes += count;
        total += count;
    }
    return total;
}

long packets_peek(const struct packet_queue *queue, size_t skipped, struct transfer *transfer,
                  size_t size)
{
    size_t total = 0;

    size = MIN(size, transfer->size - transfer->done);
    for (struct packet *packet = packets_first(queue); packet && total < size;
         packet = packet_next(packet)) {
        size_t offset = MIN(skipped, packet_size(packet));
        long count = transfer_put(transfer, packet->data + packet->start + offset,
                                  MIN(size - total, packet_size(packet) - offset));

        if (count < 0)
            return count_or_error(total, count);
        skipped -= offset;
        total += count;
    }
    return total;
}

void packets_discard(struct packet_queue *queue, size_t size)
{
    LIST_FOR_EACH(struct packet, packet, &queue->packets, node) {
        if (size < packet_size(packet)) {
            packet->start += size;
            queue->bytes -= size;
            return;
        }
        size -= packet_size(packet);
        packets_drop(queue, packet);
    }
}
