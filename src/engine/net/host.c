/* The host's socket never blocks: a thread waits on the file's queue, which a watch wakes. A watch
 * ends when it fires, so every call that may have used up a readiness starts it again. */
#include "engine/net/host.h"

#include <errno.h>
#include <linux/sockios.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/alloc.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/sched/outside.h"
#include "engine/task/signal.h"

#define COPY_LIMIT_BYTES (256 * KIB)

struct host_socket {
    int fd;
    struct outside_watch watch;
    const struct protocol *replaced; /* that of an adopted socket */
};

static const struct protocol host_protocol;

static long checked(long result)
{
    return result < 0 ? -errno : result;
}

static void explain(void)
{
    caveat(CAVEAT_HOST_NETWORK,
           "the program used the host's network, so the count may vary; to repeat "
           "it, start the servers in the same command and drop --net host");
}

static void attach(struct socket *socket, int fd, const struct protocol *replaced)
{
    socket->host = shared_alloc(sizeof *socket->host);
    socket->host->fd = fd;
    socket->host->replaced = replaced;
    socket->protocol = &host_protocol;
    explain();
}

static struct socket *wrap(int fd, int family, int type, int protocol_number)
{
    struct socket *socket = shared_alloc(sizeof *socket);

    socket_init(socket, &host_protocol, family, type, protocol_number);
    attach(socket, fd, NULL);
    return socket;
}

static long open_socket(int family, int type, int protocol_number)
{
    return checked(socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol_number));
}

long host_socket_create(int family, int type, int protocol_number, struct socket **created)
{
    long fd = open_socket(family, type, protocol_number);

    explain();
    if (fd < 0)
        return fd;
    *created = wrap(fd, family, type, protocol_number);
    return 0;
}

long host_socket_adopt(struct socket *socket)
{
    long fd = open_socket(AF_UNIX, socket->type, 0);

    if (fd < 0)
        return fd;
    attach(socket, fd, socket->protocol);
    return 0;
}

long host_interface_ioctl(uint32_t request, void *argument)
{
    long fd = open_socket(AF_INET, SOCK_DGRAM, 0);

    if (fd < 0)
        return fd;
    explain();
    long result = checked(ioctl(fd, request, argument));
    close(fd);
    return result;
}

static uint32_t host_poll(struct socket *socket)
{
    struct pollfd request = {socket->host->fd, EVENTS_READ | EVENTS_WRITE | POLLPRI | POLLRDHUP, 0};

    poll(&request, 1, 0);
    /* These two cannot be masked, and would wake the watch for ever. */
    if (!(request.revents & (POLLHUP | POLLERR)))
        outside_watch_start(&socket->host->watch, request.fd, request.events & ~request.revents,
                            socket->file.queue);
    return request.revents;
}

/* Passes `result` on. Those who wait hear of what came true while no watch stood. */
static long watch_again(struct socket *socket, long result)
{
    if (!wait_queue_is_empty(socket->file.queue)) {
        bool was_watched = socket->host->watch.node.list;
        uint32_t events = host_poll(socket);

        if (events && !was_watched)
            wait_wake_all(socket->file.queue, events);
    }
    return result;
}

static long host_wait(struct socket *socket, short events, int64_t deadline_ns)
{
    if (deadline_ns == NO_WAIT && wait_queue_is_empty(socket->file.queue))
        return -EAGAIN;
    outside_watch_start(&socket->host->watch, socket->host->fd, events, socket->file.queue);
    return socket_wait(socket->file.queue, EVENTS_ANY, deadline_ns, "the host's network");
}

static long host_bind(struct socket *socket, const struct socket_address *address)
{
    return checked(bind(socket->host->fd, &address->any, address->size));
}

static long host_connect(struct socket *socket, const struct socket_address *address)
{
    int64_t deadline_ns = socket_deadline(socket, socket->options.send_timeout_ns);

    for (;;) {
        long result = checked(connect(socket->host->fd, &address->any, address->size));

        if (result != -EINPROGRESS && result != -EALREADY)
            return watch_again(socket, result);
        long error = host_wait(socket, POLLOUT, deadline_ns);
        if (error)
            return error == -EAGAIN ? result : error;
    }
}

static long host_listen(struct socket *socket, int backlog)
{
    return watch_again(socket, checked(listen(socket->host->fd, backlog)));
}

static long host_accept(struct socket *socket, struct socket **accepted)
{
    int64_t deadline_ns = socket_deadline(socket, socket->options.receive_timeout_ns);
    long fd;

    while ((fd = checked(accept4(socket->host->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC))) ==
           -EAGAIN) {
        long error = host_wait(socket, POLLIN, deadline_ns);
        if (error)
            return error;
    }
    if (fd >= 0)
        *accepted = wrap(fd, socket->family, socket->type, socket->protocol_number);
    return watch_again(socket, MIN(fd, 0));
}

static long host_name(struct socket *socket, bool of_peer, struct socket_address *address)
{
    address->size = sizeof address->storage;
    return checked(
        (of_peer ? getpeername : getsockname)(socket->host->fd, &address->any, &address->size));
}

/* Descriptors must not cross: the guest's numbers are not the host's. */
static struct msghdr host_header(const struct socket *socket, struct message *message,
                                 struct iovec *part, size_t control_size)
{
    return (struct msghdr){
        .msg_name = &message->address.any,
        .msg_iov = part,
        .msg_iovlen = 1,
        .msg_control = message->control,
        .msg_controllen = socket->family == AF_UNIX ? 0 : control_size,
    };
}

static long send_some(struct socket *socket, struct message *message, struct iovec *part)
{
    struct msghdr header = host_header(socket, message, part, message->control_size);
    size_t start = message->data->done;
    long count = transfer_get(message->data, part->iov_base, COPY_LIMIT_BYTES);

    if (count < 0)
        return count;
    part->iov_len = count;
    header.msg_namelen = message->address.size;
    if (!header.msg_namelen)
        header.msg_name = NULL;
    count = checked(
        sendmsg(socket->host->fd, &header, (message->flags & ~MSG_ZEROCOPY) | MSG_NOSIGNAL));
    message->data->done = start + MAX(count, 0);
    return count;
}

static long host_send(struct socket *socket, struct message *message)
{
    struct transfer *data = message->data;
    size_t start = data->done;
    long result;

    if (socket->family == AF_UNIX && message->control_size)
        return -EOPNOTSUPP;

    struct iovec part = {xreallocarray(NULL, MIN(data->size, COPY_LIMIT_BYTES) + 1, 1), 0};
    for (;;) {
        result = send_some(socket, message, &part);
        if (result == -EAGAIN && !(result = host_wait(socket, POLLOUT, message->deadline_ns)))
            continue;
        if (result < 0 || data->done == data->size || socket->type != SOCK_STREAM)
            break;
    }
    free(part.iov_base);
    if (result == -EPIPE && data->done == start && !(message->flags & MSG_NOSIGNAL))
        signal_raise(SIGPIPE);
    return watch_again(socket, count_or_error(data->done - start, result));
}

static long receive_some(struct socket *socket, struct message *message, void *buffer)
{
    struct iovec part = {buffer, MIN(message->data->size - message->data->done, COPY_LIMIT_BYTES)};
    struct msghdr header = host_header(socket, message, &part, message->control_capacity);

    header.msg_namelen = sizeof message->address.storage;
    long count = checked(recvmsg(socket->host->fd, &header, message->flags));
    if (count < 0)
        return count;
    message->address.size = header.msg_namelen;
    message->control_size = header.msg_controllen;
    message->result_flags |= header.msg_flags;
    return transfer_put(message->data, buffer, MIN((size_t)count, part.iov_len)) < 0 ? -EFAULT
                                                                                     : count;
}

static long host_receive(struct socket *socket, struct message *message)
{
    bool wants_all =
        socket->type == SOCK_STREAM && (message->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
    void *buffer = xreallocarray(NULL, MIN(message->data->size, COPY_LIMIT_BYTES) + 1, 1);
    size_t total = 0;
    long result;

    for (;;) {
        result = receive_some(socket, message, buffer);
        if (result == -EAGAIN && !(message->flags & (MSG_ERRQUEUE | MSG_OOB)) &&
            !(result = host_wait(socket, POLLIN, message->deadline_ns)))
            continue;
        total += MAX(result, 0);
        if (result <= 0 || !wants_all || message->data->done == message->data->size)
            break;
    }
    free(buffer);
    return watch_again(socket, count_or_error(total, result));
}

static long host_shutdown(struct socket *socket, unsigned directions)
{
    return watch_again(socket, checked(shutdown(socket->host->fd, directions - 1)));
}

static long host_ioctl(struct socket *socket, uint32_t request, guest_addr argument)
{
    int value;

    if (request != SIOCINQ && request != SIOCOUTQ && request != SIOCOUTQNSD &&
        request != SIOCATMARK)
        return NOT_MINE;
    return ioctl(socket->host->fd, request, &value) ? -errno : channel_put_int(argument, value);
}

/* Timeouts are the engine's to keep; the rest of these carry pointers or descriptors. */
static bool stays_in_engine(const struct option_call *call)
{
    if (call->level == SOL_SOCKET)
        return call->name == SO_RCVTIMEO || call->name == SO_SNDTIMEO ||
               call->name == SO_ATTACH_FILTER || call->name >= SO_ATTACH_BPF;
    return call->level == IPPROTO_TCP && call->name == TCP_ZEROCOPY_RECEIVE;
}

static long host_get_option(struct socket *socket, struct option_call *call)
{
    if (stays_in_engine(call))
        return NOT_MINE;
    return watch_again(socket, checked(getsockopt(socket->host->fd, call->level, call->name,
                                                  call->value, &call->size)));
}

static long host_set_option(struct socket *socket, const struct option_call *call)
{
    if (stays_in_engine(call))
        return NOT_MINE;
    return checked(setsockopt(socket->host->fd, call->level, call->name, call->value, call->size));
}

static void host_destroy(struct socket *socket)
{
    const struct protocol *replaced = socket->host->replaced;

    outside_watch_stop(&socket->host->watch);
    close(socket->host->fd);
    shared_free(socket->host);
    if (replaced)
        replaced->destroy(socket);
    else
        shared_free(socket);
}

static const struct protocol host_protocol = {
    .bind = host_bind,
    .connect = host_connect,
    .listen = host_listen,
    .accept = host_accept,
    .name = host_name,
    .send = host_send,
    .receive = host_receive,
    .shutdown = host_shutdown,
    .poll = host_poll,
    .ioctl = host_ioctl,
    .get_option = host_get_option,
    .set_option = host_set_option,
    .destroy = host_destroy,
};
