#include "engine/net/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <string.h>

#include "engine/io/async.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/net/host.h"
#include "engine/net/inet.h"
#include "engine/net/interfaces.h"
#include "engine/net/unix.h"
#include "engine/task/process.h"

static const struct file_ops socket_ops;
static RUN_SHARED struct list sockets;

const struct list *socket_list(void)
{
    return &sockets;
}

struct socket *socket_from_file(struct file *file)
{
    return file->ops == &socket_ops ? CONTAINER_OF(file, struct socket, file) : NULL;
}

static struct socket *socket_of(struct file *file)
{
    return CONTAINER_OF(file, struct socket, file);
}

void socket_init(struct socket *socket, const struct protocol *protocol, int family, int type,
                 int protocol_number)
{
    file_init(&socket->file, &socket_ops, O_RDWR, S_IFSOCK | 0777);
    socket->protocol = protocol;
    socket->family = family;
    socket->type = type;
    socket->protocol_number = protocol_number;
    socket->uid = current->process->credentials.fsuid;
    list_append(&sockets, &socket->in_run);
    options_init(socket);
}

long socket_create(int family, int type, int protocol_number, struct socket **created)
{
    if (family <= AF_UNSPEC || family >= AF_MAX)
        return -EAFNOSUPPORT;
    if (type > SOCK_PACKET)
        return -EINVAL;
    if (family == AF_UNIX)
        return unix_create(type, protocol_number, created);
    if (settings->host_network)
        return host_socket_create(family, type, protocol_number, created);
    if (family == AF_INET || family == AF_INET6)
        return inet_create(family, type, protocol_number, created);
    if (family == AF_NETLINK)
        return netlink_create(type, protocol_number, created);
    caveat(CAVEAT_NETWORK,
           "sockets of family %d do not exist in the run; --net host uses real ones", family);
    return -EAFNOSUPPORT;
}

long socket_take_error(struct socket *socket)
{
    int error = socket->error;

    socket->error = 0;
    return -error;
}

void socket_wake(struct socket *socket, uint32_t events)
{
    if (events == EVENTS_ANY)
        wait_wake_all(socket->file.queue, events);
    else
        wait_wake(socket->file.queue, events);
}

static int64_t deadline_after(int64_t timeout_ns)
{
    return timeout_ns > 0 ? clock_deadline_after(timeout_ns) : timeout_ns ? NO_WAIT : NO_DEADLINE;
}

int64_t socket_deadline(const struct socket *socket, int64_t timeout_ns)
{
    return socket->file.flags & O_NONBLOCK ? NO_WAIT : deadline_after(timeout_ns);
}

/* A call with a timeout never restarts. */
static long wait_result(long error, int64_t deadline_ns)
{
    if (error == -ETIMEDOUT)
        return -EAGAIN;
    return error && deadline_ns != NO_DEADLINE ? -EINTR : error;
}

long socket_wait(struct wait_queue *queue, uint32_t events, int64_t deadline_ns, const char *what)
{
    if (deadline_ns == NO_WAIT)
        return -EAGAIN;
    return wait_result(channel_wait(queue, events, deadline_ns, what), deadline_ns);
}

long socket_wait_turn(struct wait_queue *queue, int64_t deadline_ns, const char *what)
{
    if (deadline_ns == NO_WAIT)
        return -EAGAIN;
    return wait_result(channel_wait_turn(queue, POLLIN | POLLERR, deadline_ns, what), deadline_ns);
}

long socket_wait_for_room(struct socket *socket, int64_t deadline_ns)
{
    async_await_room(&socket->file);
    return socket_wait(socket->file.queue, POLLOUT, deadline_ns, "room in a socket");
}

uint32_t socket_common_events(const struct socket *socket)
{
    return (socket->error ? POLLERR : 0) | (socket->shut == SHUT_BOTH ? POLLHUP : 0) |
           (socket->shut & SHUT_RECEIVING ? EVENTS_READ | POLLRDHUP : 0);
}

size_t socket_wanted_bytes(const struct socket *socket, const struct message *message)
{
    size_t wanted = message->data->size - message->data->done;

    if (!(message->flags & MSG_WAITALL))
        wanted = MIN(wanted, (size_t)socket->options.values[OPTION_RECEIVE_LOW_WATER]);
    return MAX(wanted, 1);
}

long socket_await_datagram(struct socket *socket, const struct message *message,
                           struct packet **packet)
{
    for (;;) {
        *packet = packets_first(&socket->received);
        if (socket->error)
            return socket_take_error(socket);
        if (*packet)
            return 0;
        if ((socket->shut & SHUT_RECEIVING) &&
            (message->deadline_ns != NO_WAIT || socket->type == SOCK_SEQPACKET))
            return 0;
        long error = socket_wait_turn(socket->file.queue, message->deadline_ns, "a datagram");
        if (error)
            return error;
        /* One that only peeks leaves the datagram for the next in line. */
        if ((message->flags & MSG_PEEK) && socket->received.count > 0)
            socket_wake(socket, EVENTS_READ);
    }
}

long message_put_datagram(struct message *message, const struct packet *packet)
{
    size_t size = packet_size(packet);
    long count = transfer_put(message->data, packet->data, size);

    if (count < 0 || (size_t)count == size)
        return count;
    message->result_flags |= MSG_TRUNC;
    return message->flags & MSG_TRUNC ? (long)size : count;
}

size_t socket_charge_for(size_t size)
{
    enum {
        HEADER_BYTES = 256,
        TRAILER_BYTES = 320
    };
    size_t buffer = 512;

    if (size > PAGE_BYTES)
        return ALIGN_UP(size, PAGE_BYTES) + HEADER_BYTES + buffer;
    while (buffer < size + TRAILER_BYTES)
        buffer *= 2;
    return buffer + HEADER_BYTES;
}

void message_add_control(struct message *message, int level, int type, const void *data,
                         size_t size)
{
    size_t room = message->control_capacity - message->control_size;
    struct cmsghdr header = {MIN(CMSG_LEN(size), room), level, type};

    if (room < CMSG_LEN(size))
        message->result_flags |= MSG_CTRUNC;
    if (room < sizeof header)
        return;

    char *place = message->control + message->control_size;
    memset(place, 0, MIN(CMSG_SPACE(size), room));
    memcpy(place, &header, sizeof header);
    memcpy(place + sizeof header, data, header.cmsg_len - sizeof header);
    message->control_size += MIN(CMSG_SPACE(size), room);
}

void message_add_timestamp(struct message *message, const struct socket *socket, int64_t time_ns)
{
    int64_t time[2] = {time_ns / NS_PER_SECOND, time_ns % NS_PER_SECOND};

    if (socket->options.values[OPTION_TIMESTAMP_NS]) {
        message_add_control(message, SOL_SOCKET, SCM_TIMESTAMPNS, time, sizeof time);
    } else if (socket->options.values[OPTION_TIMESTAMP]) {
        time[1] /= NS_PER_US;
        message_add_control(message, SOL_SOCKET, SCM_TIMESTAMP, time, sizeof time);
    }
}

struct cmsghdr *message_next_control(const struct message *message, const struct cmsghdr *previous)
{
    size_t offset =
        previous ? (const char *)previous - message->control + CMSG_ALIGN(previous->cmsg_len) : 0;

    if (offset + sizeof *previous > message->control_size)
        return NULL;
    return (struct cmsghdr *)(message->control + offset);
}

static int64_t message_deadline(const struct message *message, int64_t timeout_ns)
{
    if (message->data->nonblocking || (message->flags & MSG_DONTWAIT))
        return NO_WAIT;
    return deadline_after(timeout_ns);
}

long socket_send(struct socket *socket, struct message *message)
{
    message->deadline_ns = message_deadline(message, socket->options.send_timeout_ns);
    return socket->protocol->send(socket, message);
}

long socket_receive(struct socket *socket, struct message *message)
{
    message->deadline_ns = message_deadline(message, socket->options.receive_timeout_ns);
    return socket->protocol->receive(socket, message);
}

static long socket_read(struct file *file, struct transfer *transfer)
{
    return transfer->size ? socket_receive(socket_of(file), &(struct message){.data = transfer})
                          : 0;
}

static long socket_write(struct file *file, struct transfer *transfer)
{
    return socket_send(socket_of(file), &(struct message){.data = transfer});
}

static uint32_t socket_poll(struct file *file)
{
    return socket_of(file)->protocol->poll(socket_of(file));
}

static long socket_ioctl(struct file *file, uint32_t request, guest_addr argument)
{
    struct socket *socket = socket_of(file);
    const struct packet *first = packets_first(&socket->received);
    long result =
        socket->protocol->ioctl ? socket->protocol->ioctl(socket, request, argument) : NOT_MINE;
    int owner;

    if (result != NOT_MINE)
        return result;
    switch (request) {
    case SIOCINQ:
        if (socket->listening)
            return -EINVAL;
        if (socket->type == SOCK_DGRAM)
            return channel_put_int(argument, first ? packet_size(first) : 0);
        return channel_put_int(argument, socket->received.bytes);
    case SIOCOUTQ:
    case SIOCOUTQNSD:
        return channel_put_int(argument, 0);
    case FIOSETOWN:
    case SIOCSPGRP:
        if (!guest_read(argument, &owner, sizeof owner))
            return -EFAULT;
        return async_fcntl(file, F_SETOWN, owner);
    case FIOGETOWN:
    case SIOCGPGRP:
        return channel_put_int(argument, async_fcntl(file, F_GETOWN, 0));
    default:
        return interfaces_ioctl(request, argument);
    }
}

static void socket_destroy(struct file *file)
{
    list_remove(&socket_of(file)->in_run);
    socket_of(file)->protocol->destroy(socket_of(file));
}

static const struct file_ops socket_ops = {
    .name = "socket",
    .read = socket_read,
    .write = socket_write,
    .poll = socket_poll,
    .ioctl = socket_ioctl,
    .destroy = socket_destroy,
};
