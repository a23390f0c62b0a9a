/* As in Linux, every send is a packet of its own, charged to the sender with its overhead until it
 * has been read: a few hundred one-byte writes fill a socket. */
#include <errno.h>
#include <string.h>

#include "engine/io/descriptors.h"
#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/net/unix_private.h"
#include "engine/task/process.h"
#include "engine/task/signal.h"

enum {
    RIGHTS_LIMIT = 253,
    STREAM_PACKET_BYTES = 36544
};

/* Open files in flight. */
struct rights {
    struct rights *next_released;
    size_t count;
    struct file *files[];
};

struct unix_envelope {
    struct unix_socket *sender;
    size_t charge;
    struct ucred ids;
    struct rights *rights; /* or null */
    int64_t sent_ns;
};

static RUN_SHARED size_t files_in_flight;

static struct unix_envelope *envelope_of(struct packet *packet)
{
    return (struct unix_envelope *)packet->envelope;
}

/* Closing a socket releases the rights in its unread messages. A chain of those may be longer than
 * the stack is deep, so only the outermost call does the work. */
static void rights_release(struct rights *rights)
{
    static struct rights *released;
    static bool is_nested;

    if (!rights)
        return;
    rights->next_released = released;
    released = rights;
    if (is_nested)
        return;
    is_nested = true;
    while ((rights = released)) {
        released = rights->next_released;
        files_in_flight -= rights->count;
        for (size_t i = 0; i < rights->count; i++)
            file_release(rights->files[i]);
        shared_free(rights);
    }
    is_nested = false;
}

static bool has_too_many_in_flight(void)
{
    return files_in_flight > current->process->limits[RLIMIT_NOFILE].rlim_cur &&
           !credentials_capable(CAP_SYS_RESOURCE) && !credentials_capable(CAP_SYS_ADMIN);
}

static long add_rights(struct unix_envelope *envelope, const struct cmsghdr *header)
{
    size_t added = (header->cmsg_len - sizeof *header) / sizeof(int);
    size_t count = envelope->rights ? envelope->rights->count : 0;
    const int *fds = (const int *)CMSG_DATA(header);

    if (count + added > RIGHTS_LIMIT)
        return -EINVAL;
    if (added == 0)
        return 0;
    if (count == 0 && has_too_many_in_flight())
        return -ETOOMANYREFS;
    envelope->rights = shared_realloc(
        envelope->rights, sizeof(struct rights) + (count + added) * sizeof(struct file *));
    envelope->rights->count = count;
    for (size_t i = 0; i < added; i++) {
        struct file *file = descriptor_file_or_path(fds[i]);

        if (!file)
            return -EBADF;
        envelope->rights->files[envelope->rights->count++] = file_hold(file);
        files_in_flight++;
    }
    return 0;
}

static long claim_ids(struct unix_envelope *envelope, const struct cmsghdr *header)
{
    const struct credentials *own = &current->process->credentials;
    struct ucred ids;

    if (header->cmsg_len != CMSG_LEN(sizeof ids))
        return -EINVAL;
    memcpy(&ids, CMSG_DATA(header), sizeof ids);
    if ((ids.pid != current->process->pid && !credentials_capable(CAP_SYS_ADMIN)) ||
        (ids.uid != own->uid && ids.uid != own->euid && ids.uid != own->suid &&
         !credentials_capable(CAP_SETUID)) ||
        (ids.gid != own->gid && ids.gid != own->egid && ids.gid != own->sgid &&
         !credentials_capable(CAP_SETGID)))
        return -EPERM;
    envelope->ids = ids;
    return process_find(ids.pid) ? 0 : -ESRCH;
}

static long read_control(const struct message *message, struct unix_envelope *envelope)
{
    long error = 0;

    for (struct cmsghdr *header = NULL;
         !error && (header = message_next_control(message, header));) {
        if (header->cmsg_level != SOL_SOCKET)
            continue;
        if (header->cmsg_type == SCM_RIGHTS)
            error = add_rights(envelope, header);
        else
            error = header->cmsg_type == SCM_CREDENTIALS ? claim_ids(envelope, header) : -EINVAL;
    }
    return error;
}

static void install_rights(const struct rights *rights, struct message *message)
{
    size_t room = message->control_capacity - message->control_size;
    size_t limit =
        room > sizeof(struct cmsghdr) ? (room - sizeof(struct cmsghdr)) / sizeof(int) : 0;
    int fds[RIGHTS_LIMIT];
    size_t count = 0;

    for (; count < MIN(limit, rights->count); count++) {
        fds[count] =
            descriptor_install(file_hold(rights->files[count]), message->flags & MSG_CMSG_CLOEXEC);
        if (fds[count] < 0)
            break;
    }
    if (count > 0)
        message_add_control(message, SOL_SOCKET, SCM_RIGHTS, fds, count * sizeof *fds);
    if (count < rights->count)
        message->result_flags |= MSG_CTRUNC;
}

static size_t send_limit(const struct unix_socket *self)
{
    return self->socket.options.values[OPTION_SEND_BYTES];
}

static bool is_writable(const struct unix_socket *self)
{
    return self->charged_bytes * 4 <= send_limit(self);
}

static bool refuses_more_from(const struct unix_socket *receiver, const struct unix_socket *sender)
{
    return receiver->peer != sender &&
           receiver->socket.received.count > MODEL_UNIX_DATAGRAM_BACKLOG;
}

static void drop_packet(struct unix_socket *self, struct packet *packet)
{
    struct unix_envelope envelope = *envelope_of(packet);

    packets_drop(&self->socket.received, packet);
    envelope.sender->charged_bytes -= envelope.charge;
    if (!envelope.sender->closed && is_writable(envelope.sender))
        socket_wake(&envelope.sender->socket, EVENTS_WRITE);
    wait_wake(&self->room, EVENTS_ANY);
    unix_release(envelope.sender);
    rights_release(envelope.rights);
}

void unix_drop_received(struct unix_socket *self)
{
    while (self->socket.received.count > 0)
        drop_packet(self, packets_first(&self->socket.received));
}

/* The first packet of a message takes its rights along. */
static long deliver(struct unix_socket *receiver, struct message *message, size_t size,
                    struct unix_envelope *envelope)
{
    struct packet *packet = packet_from_transfer(message->data, size, sizeof *envelope);

    if (!packet)
        return -EFAULT;
    envelope->charge = socket_charge_for(size);
    envelope->sent_ns = clock_realtime_ns();
    unix_hold(envelope->sender)->charged_bytes += envelope->charge;
    *envelope_of(packet) = *envelope;
    envelope->rights = NULL;
    packets_append(&receiver->socket.received, packet);
    socket_wake(&receiver->socket, EVENTS_READ);
    return 0;
}

static long wait_for_room(struct unix_socket *self, const struct message *message)
{
    for (;;) {
        if (self->socket.shut & SHUT_SENDING)
            return -EPIPE;
        if (self->charged_bytes < send_limit(self))
            return 0;
        long error = socket_wait_for_room(&self->socket, message->deadline_ns);
        if (!error)
            error = socket_take_error(&self->socket);
        if (error)
            return error;
    }
}

static long send_stream(struct unix_socket *self, struct message *message,
                        struct unix_envelope *envelope)
{
    struct transfer *data = message->data;
    size_t start = data->done;
    long error = self->socket.shut & SHUT_SENDING ? -EPIPE : 0;

    if (message->address.size)
        return self->peer ? -EISCONN : -EOPNOTSUPP;
    if (!self->peer)
        return -ENOTCONN;
    while (!error && data->done < data->size && !(error = wait_for_room(self, message))) {
        size_t size = MIN(send_limit(self) / 2 - 64, STREAM_PACKET_BYTES);

        error = deliver(self->peer, message, MIN(size, data->size - data->done), envelope);
    }
    if (error == -EPIPE && data->done == start && !(message->flags & MSG_NOSIGNAL))
        signal_raise(SIGPIPE);
    return count_or_error(data->done - start, error);
}

static long find_receiver(struct unix_socket *self, const struct message *message,
                          struct unix_socket **receiver)
{
    *receiver = self->peer;
    if (message->address.size && self->socket.type == SOCK_DGRAM) {
        long error = unix_find(self, &message->address, receiver);
        if (error)
            return error;
    }
    if (!*receiver)
        return -ENOTCONN;
    if ((*receiver)->closed) {
        unix_set_peer(self, NULL);
        unix_drop_received(self);
        return -ECONNREFUSED;
    }
    if ((*receiver)->peer && (*receiver)->peer != self)
        return -EPERM;
    return (*receiver)->socket.shut & SHUT_RECEIVING ? -EPIPE : 0;
}

static long send_datagram(struct unix_socket *self, struct message *message,
                          struct unix_envelope *envelope)
{
    size_t size = message->data->size - message->data->done;
    struct unix_socket *receiver;
    long error = socket_take_error(&self->socket);

    if (!error && size > send_limit(self) - 32)
        return -EMSGSIZE;
    unix_name_if_needed(self);
    while (!error && !(error = wait_for_room(self, message)) &&
           !(error = find_receiver(self, message, &receiver))) {
        if (!refuses_more_from(receiver, self)) {
            error = deliver(receiver, message, size, envelope);
            return error ? error : (long)size;
        }
        unix_poll(&self->socket); /* so that an edge-triggered epoll hears of room */
        unix_hold(receiver);
        error = socket_wait_turn(&receiver->room, message->deadline_ns, "room in a socket");
        unix_release(receiver);
    }
    return error;
}

long unix_send(struct socket *socket, struct message *message)
{
    const struct process *process = current->process;
    struct unix_envelope envelope = {
        .sender = unix_of(socket),
        .ids = {process->pid, process->credentials.uid, process->credentials.gid},
    };
    long result = message->flags & MSG_OOB ? -EOPNOTSUPP : read_control(message, &envelope);

    if (result == 0 && socket->type == SOCK_STREAM)
        result = send_stream(envelope.sender, message, &envelope);
    else if (result == 0)
        result = send_datagram(envelope.sender, message, &envelope);
    rights_release(envelope.rights);
    return result;
}

static void report_sender(const struct socket *socket, const struct unix_envelope *envelope,
                          struct message *message)
{
    message->address = envelope->sender->name;
    if (socket->type != SOCK_STREAM)
        message_add_timestamp(message, socket, envelope->sent_ns);
    if (socket->options.values[OPTION_PASS_CREDENTIALS])
        message_add_control(message, SOL_SOCKET, SCM_CREDENTIALS, &envelope->ids,
                            sizeof envelope->ids);
}

static long receive_datagram(struct unix_socket *self, struct message *message)
{
    struct packet *packet;
    long result = socket_await_datagram(&self->socket, message, &packet);

    if (result || !packet)
        return result;
    result = message_put_datagram(message, packet);
    if (result >= 0) {
        report_sender(&self->socket, envelope_of(packet), message);
        if (envelope_of(packet)->rights)
            install_rights(envelope_of(packet)->rights, message);
    }
    if (!(message->flags & MSG_PEEK))
        drop_packet(self, packet);
    return result;
}

struct stream_read {
    size_t total;
    bool has_sender, at_boundary;
    struct ucred ids;
};

/* Takes what is there. A read never runs past rights, or into another sender's credentials. */
static long read_packets(struct unix_socket *self, struct message *message,
                         struct stream_read *read)
{
    LIST_FOR_EACH(struct packet, packet, &self->socket.received.packets, node) {
        struct unix_envelope *envelope = envelope_of(packet);

        if (!read->has_sender) {
            report_sender(&self->socket, envelope, message);
            read->has_sender = true;
            read->ids = envelope->ids;
        } else if (self->socket.options.values[OPTION_PASS_CREDENTIALS] &&
                   memcmp(&read->ids, &envelope->ids, sizeof read->ids) != 0) {
            read->at_boundary = true;
            break;
        }
        long count = transfer_put(message->data, packet->data + packet->start, packet_size(packet));
        if (count < 0)
            return count;
        read->total += count;
        read->at_boundary = envelope->rights || message->data->done == message->data->size;
        if (envelope->rights)
            install_rights(envelope->rights, message);
        if (!(message->flags & MSG_PEEK)) {
            struct rights *rights = envelope->rights;

            envelope->rights = NULL;
            packet->start += count;
            self->socket.received.bytes -= count;
            if (packet_size(packet) == 0)
                drop_packet(self, packet);
            rights_release(rights);
        }
        if (read->at_boundary)
            break;
    }
    return 0;
}

static long receive_stream(struct unix_socket *self, struct message *message)
{
    struct socket *socket = &self->socket;
    size_t wanted = message->flags & MSG_PEEK ? 1 : socket_wanted_bytes(socket, message);
    struct stream_read read = {0};
    long error;

    while (!(error = read_packets(self, message, &read)) && !read.at_boundary &&
           read.total < wanted) {
        if ((error = socket_take_error(socket)) || (socket->shut & SHUT_RECEIVING))
            break;
        error = socket_wait(socket->file.queue, POLLIN, message->deadline_ns, "data in a socket");
        if (error)
            break;
    }
    return count_or_error(read.total, error);
}

long unix_receive(struct socket *socket, struct message *message)
{
    struct unix_socket *self = unix_of(socket);

    if (socket->type != SOCK_DGRAM && !self->peer)
        return socket->type == SOCK_STREAM ? -EINVAL : -ENOTCONN;
    if (message->flags & MSG_OOB)
        return -EOPNOTSUPP;
    return socket->type == SOCK_STREAM ? receive_stream(self, message)
                                       : receive_datagram(self, message);
}

static bool peer_has_room(struct watcher *watcher, uint32_t events)
{
    (void)events;
    watcher_remove(watcher);
    socket_wake(&CONTAINER_OF(watcher, struct unix_socket, peer_room)->socket, EVENTS_WRITE);
    return false;
}

uint32_t unix_poll(struct socket *socket)
{
    struct unix_socket *self = unix_of(socket);
    uint32_t events = socket_common_events(socket);

    if (socket->received.count > 0 || self->unaccepted_count > 0)
        events |= EVENTS_READ;
    if (socket->listening)
        return events;
    if (socket->type != SOCK_DGRAM && !self->peer)
        events |= POLLHUP;
    if (socket->type == SOCK_DGRAM && self->peer && refuses_more_from(self->peer, self)) {
        self->peer_room.notify = peer_has_room;
        if (!self->peer_room.node.list)
            watcher_add(&self->peer->room, &self->peer_room);
    } else if (is_writable(self)) {
        events |= EVENTS_WRITE | POLLWRBAND;
    }
    return events;
}
