/* TCP's byte stream. One queue, at the receiver, stands for both ends' buffers: what it holds
 * beyond the receiver's size counts as still being with the sender. */
#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>

#include "engine/io/async.h"
#include "engine/net/tcp_private.h"
#include "engine/task/signal.h"

#define CORK_NS (200 * NS_PER_MS)

static size_t option(const struct tcp_socket *self, enum option name)
{
    return self->inet.socket.options.values[name];
}

static size_t unsent_bytes(const struct tcp_socket *self)
{
    if (!self->peer)
        return 0;

    size_t queued = tcp_socket(self->peer)->received.bytes;
    return queued - MIN(queued, option(self->peer, OPTION_RECEIVE_BYTES));
}

static size_t room_bytes(const struct tcp_socket *self)
{
    size_t unsent =
        MIN(option(self, OPTION_SEND_BYTES), option(self, OPTION_TCP_UNSENT_BYTES) ?: SIZE_MAX);
    size_t capacity = unsent + option(self->peer, OPTION_RECEIVE_BYTES);

    return capacity - MIN(capacity, tcp_socket(self->peer)->received.bytes);
}

/* Linux wakes a writer once a third of its buffer is free. */
static bool is_writable(const struct tcp_socket *self)
{
    return unsent_bytes(self) * 3 <= option(self, OPTION_SEND_BYTES) * 2 &&
           unsent_bytes(self) * 2 < (option(self, OPTION_TCP_UNSENT_BYTES) ?: SIZE_MAX);
}

static void mark_urgent(struct tcp_socket *receiver)
{
    struct socket *socket = tcp_socket(receiver);
    const struct packet *last = packets_last(&socket->received);

    /* An earlier urgent byte turns into plain data, unless the reader stands at it. */
    if (receiver->urgency && receiver->bytes_before_mark == 0 &&
        !option(receiver, OPTION_URGENT_INLINE))
        packets_discard(&socket->received, 1);
    receiver->urgency = URGENT_UNREAD;
    receiver->urgent_byte = last->data[last->end - 1];
    receiver->bytes_before_mark = socket->received.bytes - 1;
    async_send_urgent(&socket->file);
    socket_wake(socket, POLLPRI);
}

static void stall_timed_out(struct alarm *alarm)
{
    tcp_time_out(CONTAINER_OF(alarm, struct tcp_socket, stall_timeout));
}

/* TCP_USER_TIMEOUT runs while the peer has no room for what was sent. */
static void watch_for_stall(struct tcp_socket *self, bool has_progressed)
{
    if (has_progressed)
        alarm_cancel(&self->stall_timeout);
    if (option(self, OPTION_TCP_TIMEOUT_MS) && unsent_bytes(self) &&
        !alarm_is_set(&self->stall_timeout))
        alarm_set(&self->stall_timeout,
                  clock_deadline_after((int64_t)option(self, OPTION_TCP_TIMEOUT_MS) * NS_PER_MS),
                  stall_timed_out);
}

static void note_sent(struct tcp_socket *self)
{
    watch_for_stall(self, false);
    tcp_end_deferral(self->peer);
    socket_wake(tcp_socket(self->peer), EVENTS_READ);
}

void tcp_send_corked(struct tcp_socket *self)
{
    if (!self->corked.bytes || !self->peer)
        return;
    LIST_FOR_EACH(struct packet, packet, &self->corked.packets, node)
        packets_append(&tcp_socket(self->peer)->received,
                       packet_from_bytes(packet->data + packet->start, packet_size(packet), 0));
    packets_clear(&self->corked);
    alarm_cancel(&self->cork_timeout);
    note_sent(self);
}

static void cork_timed_out(struct alarm *alarm)
{
    tcp_send_corked(CONTAINER_OF(alarm, struct tcp_socket, cork_timeout));
}

/* Less than a segment is held back while more is promised. */
static bool is_corked(const struct tcp_socket *self, const struct message *message)
{
    size_t size = self->corked.bytes + message->data->size - message->data->done;

    return (option(self, OPTION_TCP_CORK) || message->flags & MSG_MORE) &&
           !(message->flags & MSG_OOB) && size < MIN(TCP_SEGMENT_BYTES, room_bytes(self));
}

static long cork(struct tcp_socket *self, struct transfer *data)
{
    long count = packets_write(&self->corked, data, TCP_SEGMENT_BYTES);

    if (!alarm_is_set(&self->cork_timeout))
        alarm_set(&self->cork_timeout, clock_deadline_after(CORK_NS), cork_timed_out);
    return MIN(count, 0);
}

static long send_some(struct tcp_socket *self, struct message *message)
{
    struct socket *socket = tcp_socket(self);
    struct transfer *data = message->data;

    if (self->state == TCP_SYN_SENT)
        return socket_wait_for_room(socket, message->deadline_ns);
    if (socket->error || (socket->shut & SHUT_SENDING) || self->state != TCP_ESTABLISHED)
        return -EPIPE;
    if (data->done == data->size)
        return 0;
    /* The write succeeds, and a peer that will never read answers it with a reset. */
    if (!self->peer || tcp_socket(self->peer)->shut == SHUT_BOTH) {
        data->done = MIN(data->size, data->done + TCP_SEGMENT_BYTES);
        if (self->peer)
            tcp_receive_reset(self->peer);
        tcp_receive_reset(self);
        return 0;
    }
    if (is_corked(self, message))
        return cork(self, data);
    tcp_send_corked(self);
    if (room_bytes(self) == 0) {
        self->awaits_room = true;
        return socket_wait_for_room(socket, message->deadline_ns);
    }

    long count = packets_write(&tcp_socket(self->peer)->received, data, room_bytes(self));
    if (count < 0)
        return count;
    if ((message->flags & MSG_OOB) && data->done == data->size)
        mark_urgent(self->peer);
    note_sent(self);
    return 0;
}

long tcp_send(struct socket *socket, struct message *message)
{
    struct transfer *data = message->data;
    size_t start = data->done;
    long error = 0;

    if (message->flags & MSG_FASTOPEN)
        error = socket->protocol->connect(socket, &message->address);
    while (!error) {
        error = send_some(tcp_of(socket), message);
        if (data->done == data->size)
            break;
    }
    if (error == -EPIPE && data->done == start) {
        if (socket->error)
            error = socket_take_error(socket);
        if (error == -EPIPE && !(message->flags & MSG_NOSIGNAL))
            signal_raise(SIGPIPE);
    }
    return count_or_error(data->done - start, error);
}

static long receive_urgent(struct tcp_socket *self, struct message *message)
{
    if (self->urgency != URGENT_UNREAD || option(self, OPTION_URGENT_INLINE))
        return -EINVAL;
    if (!(message->flags & MSG_PEEK))
        self->urgency = URGENT_READ;
    message->result_flags |= MSG_OOB | (message->data->size ? 0 : MSG_TRUNC);
    return transfer_put(message->data, &self->urgent_byte, 1);
}

static void consume(struct tcp_socket *self, size_t size)
{
    struct tcp_socket *peer = self->peer;

    packets_discard(&tcp_socket(self)->received, size);
    if (size > self->bytes_before_mark)
        self->urgency = URGENT_NONE;
    else
        self->bytes_before_mark -= size;
    if (peer && size)
        watch_for_stall(peer, true);
    if (peer && peer->awaits_room && is_writable(peer)) {
        peer->awaits_room = false;
        socket_wake(tcp_socket(peer), EVENTS_WRITE);
    }
}

static bool is_at_mark(const struct tcp_socket *self, size_t position)
{
    return self->urgency && self->bytes_before_mark == position;
}

/* Reads from `*position` in the queue, which only a peek moves, but never past the urgent mark. */
static long read_queued(struct tcp_socket *self, struct message *message, size_t *position)
{
    const struct packet_queue *queue = &tcp_socket(self)->received;
    struct transfer *data = message->data;
    size_t skipped = is_at_mark(self, *position) && !option(self, OPTION_URGENT_INLINE);
    size_t from = MIN(*position + skipped, queue->bytes);
    long count = MIN(queue->bytes - from, data->size - data->done);

    if (self->urgency && self->bytes_before_mark > from)
        count = MIN((size_t)count, self->bytes_before_mark - from);
    if (message->flags & MSG_TRUNC)
        data->done += count;
    else if ((count = packets_peek(queue, from, data, count)) < 0)
        return count;
    if (message->flags & MSG_PEEK)
        *position = from + count;
    else
        consume(self, skipped + count);
    return count;
}

long tcp_receive(struct socket *socket, struct message *message)
{
    struct tcp_socket *self = tcp_of(socket);
    size_t wanted = socket_wanted_bytes(socket, message), total = 0, position = 0;
    long result;

    if (message->flags & MSG_ERRQUEUE)
        return -EAGAIN;
    if (socket->listening)
        return -ENOTCONN;
    if (message->flags & MSG_OOB)
        return receive_urgent(self, message);
    while ((result = read_queued(self, message, &position)) >= 0) {
        total += result;
        result = 0;
        if (total >= wanted || (total && is_at_mark(self, position)) || self->end_received ||
            socket->received.bytes > position)
            break;
        if (socket->error)
            return total ? (long)total : socket_take_error(socket);
        if (socket->shut & SHUT_RECEIVING)
            break;
        result = self->state == TCP_CLOSE ? -ENOTCONN
                                          : socket_wait(socket->file.queue, POLLIN,
                                                        message->deadline_ns, "data in a socket");
        if (result || (total && is_at_mark(self, position)))
            break;
    }
    if (total && option(self, OPTION_TCP_REPORT_QUEUE))
        message_add_control(message, SOL_TCP, TCP_CM_INQ,
                            &(int){socket->received.bytes ?: self->end_received}, sizeof(int));
    return count_or_error(total, result);
}

static size_t readable_bytes(const struct tcp_socket *self)
{
    return self->inet.socket.received.bytes -
           (is_at_mark(self, 0) && !option(self, OPTION_URGENT_INLINE));
}

uint32_t tcp_poll(struct socket *socket)
{
    struct tcp_socket *self = tcp_of(socket);
    uint32_t events = socket_common_events(socket);

    if (socket->listening)
        return self->unaccepted_count > 0 ? EVENTS_READ : 0;
    if (self->state == TCP_SYN_SENT)
        return events;
    if (self->state == TCP_CLOSE)
        events |= POLLHUP;
    if (readable_bytes(self) >=
        MIN(option(self, OPTION_RECEIVE_LOW_WATER), option(self, OPTION_RECEIVE_BYTES)))
        events |= EVENTS_READ;
    if (self->urgency == URGENT_UNREAD)
        events |= POLLPRI;
    if ((socket->shut & SHUT_SENDING) || is_writable(self))
        events |= EVENTS_WRITE;
    else
        self->awaits_room = true;
    return events;
}

long tcp_ioctl(struct socket *socket, uint32_t request, guest_addr argument)
{
    const struct tcp_socket *self = tcp_of(socket);

    if (request == SIOCATMARK)
        return channel_put_int(argument, is_at_mark(self, 0));
    if (request == SIOCOUTQ || request == SIOCOUTQNSD)
        return socket->listening ? -EINVAL : channel_put_int(argument, unsent_bytes(self));
    if (request == SIOCINQ && self->urgency && !option(self, OPTION_URGENT_INLINE))
        return channel_put_int(argument, self->bytes_before_mark);
    return NOT_MINE;
}
