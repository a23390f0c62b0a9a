/* UDP and UDP-Lite. A datagram is lost only when its receiver's buffer is full. */
#include <errno.h>
#include <netinet/udp.h>
#include <string.h>

/* It needs the types of those above. */
#include <linux/errqueue.h>

#include "engine/memory/shared.h"
#include "engine/net/inet.h"
#include "engine/net/interfaces.h"

enum {
    V4_PAYLOAD_LIMIT = 65507,
    V6_PAYLOAD_LIMIT = 65527,
    /* ICMP's type and code for a port that nobody has. */
    V4_UNREACHABLE = 3,
    V4_NO_PORT = 3,
    V6_UNREACHABLE = 1,
    V6_NO_PORT = 4,
};

struct udp_envelope {
    struct endpoint source, destination;
    int hops, class;
    int64_t sent_ns;
};

struct udp_socket {
    struct inet_socket inet;
    bool connected;
    size_t charged_bytes;
    bool is_gathering; /* a datagram, by MSG_MORE or UDP_CORK */
    struct udp_envelope gathered_envelope;
    struct packet_queue gathered;
    struct packet_queue bounced; /* the error queue of IP_RECVERR */
    size_t bounced_charge;
};

static struct udp_socket *udp_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct udp_socket, inet.socket);
}

static long udp_connect(struct socket *socket, const struct socket_address *address)
{
    struct udp_socket *self = udp_of(socket);
    struct endpoint source, destination;

    if (address->size < sizeof(sa_family_t))
        return -EINVAL;
    if (address->any.sa_family == AF_UNSPEC) {
        self->connected = false;
        inet_disconnect(&self->inet);
        return 0;
    }
    long error = inet_route(&self->inet, address, &source, &destination);
    if (error)
        return error;
    self->inet.local = source;
    self->inet.remote = destination;
    self->connected = true;
    return 0;
}

static long udp_name(struct socket *socket, bool of_peer, struct socket_address *address)
{
    const struct inet_socket *self = inet_of(socket);

    inet_encode(self, of_peer ? self->remote : self->local, address);
    return of_peer && !self->remote.port ? -ENOTCONN : 0;
}

static long read_number(const struct cmsghdr *header, int *number)
{
    int value = *CMSG_DATA(header);

    if (header->cmsg_len == CMSG_LEN(sizeof value))
        memcpy(&value, CMSG_DATA(header), sizeof value);
    else if (header->cmsg_len != CMSG_LEN(1) || header->cmsg_level != SOL_IP)
        return -EINVAL;
    if (value < -1 || value > 255)
        return -EINVAL;
    if (value >= 0)
        *number = value;
    return 0;
}

static long read_control(const struct message *message, struct udp_envelope *envelope)
{
    bool is_v4 = ip_is_v4(&envelope->destination.ip);
    long error = 0;

    for (struct cmsghdr *header = NULL;
         !error && (header = message_next_control(message, header));) {
        int type = header->cmsg_type;
        struct in_pktinfo route;

        if (header->cmsg_level != (is_v4 ? SOL_IP : SOL_IPV6) || header->cmsg_len == CMSG_LEN(0))
            continue;
        if (type == (is_v4 ? IP_TTL : IPV6_HOPLIMIT)) {
            error = read_number(header, &envelope->hops);
        } else if (type == (is_v4 ? IP_TOS : IPV6_TCLASS)) {
            error = read_number(header, &envelope->class);
        } else if (is_v4 && type == IP_PKTINFO && header->cmsg_len == CMSG_LEN(sizeof route)) {
            memcpy(&route, CMSG_DATA(header), sizeof route);
            if (route.ipi_spec_dst.s_addr)
                envelope->source.ip.s6_addr32[3] = route.ipi_spec_dst.s_addr;
        } else if (is_v4 || type != IPV6_PKTINFO) {
            error = -EINVAL;
        }
    }
    return error;
}

static long address_envelope(struct udp_socket *self, const struct message *message,
                             struct udp_envelope *envelope)
{
    const int *options = self->inet.socket.options.values;

    envelope->source = self->inet.local;
    envelope->destination = self->inet.remote;
    if (message->address.size) {
        long error =
            inet_route(&self->inet, &message->address, &envelope->source, &envelope->destination);
        if (error || envelope->destination.port == 0)
            return error ? error : -EINVAL;
    } else if (!self->connected) {
        return -EDESTADDRREQ;
    }
    bool is_v4 = ip_is_v4(&envelope->destination.ip);
    envelope->hops = options[is_v4 ? OPTION_V4_HOPS : OPTION_V6_HOPS];
    envelope->class = options[is_v4 ? OPTION_V4_CLASS : OPTION_V6_CLASS];
    return read_control(message, envelope);
}

/* Takes the packet. */
static void deliver(struct udp_socket *self, struct packet *packet, struct udp_envelope envelope)
{
    struct socket *socket = &self->inet.socket;
    struct inet_socket *found =
        inet_find_receiver(socket->protocol_number, envelope.source, envelope.destination);
    bool is_v4 = ip_is_v4(&envelope.destination.ip);

    socket_wake(socket, EVENTS_WRITE);
    if (!found &&
        (self->connected ||
         socket->options.values[is_v4 ? OPTION_V4_REPORT_ERRORS : OPTION_V6_REPORT_ERRORS])) {
        socket->error = ECONNREFUSED;
        socket_wake(socket, POLLERR);
    }
    memcpy(packet->envelope, &envelope, sizeof envelope);
    if (!found &&
        socket->options.values[is_v4 ? OPTION_V4_REPORT_ERRORS : OPTION_V6_REPORT_ERRORS] &&
        self->bounced_charge < (size_t)socket->options.values[OPTION_RECEIVE_BYTES]) {
        self->bounced_charge += socket_charge_for(packet_size(packet));
        packets_append(&self->bounced, packet);
        return;
    }
    if (!found || udp_of(&found->socket)->charged_bytes >
                      (size_t)found->socket.options.values[OPTION_RECEIVE_BYTES]) {
        shared_free(packet);
        return;
    }
    envelope.sent_ns = clock_realtime_ns();
    memcpy(packet->envelope, &envelope, sizeof envelope);
    udp_of(&found->socket)->charged_bytes += socket_charge_for(packet_size(packet));
    packets_append(&found->socket.received, packet);
    socket_wake(&found->socket, EVENTS_READ);
}

static void send_gathered(struct udp_socket *self)
{
    struct packet *packet = packet_new(self->gathered.bytes, sizeof(struct udp_envelope));

    LIST_FOR_EACH(struct packet, part, &self->gathered.packets, node) {
        memcpy(packet->data + packet->end, part->data, packet_size(part));
        packet->end += packet_size(part);
    }
    packets_clear(&self->gathered);
    self->is_gathering = false;
    deliver(self, packet, self->gathered_envelope);
}

static long udp_send(struct socket *socket, struct message *message)
{
    struct udp_socket *self = udp_of(socket);
    struct udp_envelope *envelope = &self->gathered_envelope;
    size_t size = message->data->size - message->data->done;
    bool has_more = (message->flags & MSG_MORE) || socket->options.values[OPTION_UDP_CORK];
    long error = self->is_gathering ? 0 : address_envelope(self, message, envelope);

    if (message->flags & MSG_OOB)
        return -EOPNOTSUPP;
    if (error)
        return error;
    if (self->gathered.bytes + size >
        (ip_is_v4(&envelope->destination.ip) ? V4_PAYLOAD_LIMIT : V6_PAYLOAD_LIMIT))
        return -EMSGSIZE;
    if (socket->error || (socket->shut & SHUT_SENDING))
        return socket->error ? socket_take_error(socket) : -EPIPE;

    struct packet *packet = packet_from_transfer(message->data, size, sizeof *envelope);
    if (!packet)
        return -EFAULT;
    if (!has_more && !self->is_gathering) {
        deliver(self, packet, *envelope);
        return size;
    }
    self->is_gathering = true;
    if (size > 0)
        packets_append(&self->gathered, packet);
    else
        shared_free(packet);
    if (!has_more)
        send_gathered(self);
    return size;
}

static void report_destination(struct endpoint to, struct message *message)
{
    struct sockaddr_in v4 = {
        .sin_family = AF_INET, .sin_port = htons(to.port), .sin_addr = {to.ip.s6_addr32[3]}};
    struct sockaddr_in6 v6 = {
        .sin6_family = AF_INET6, .sin6_port = htons(to.port), .sin6_addr = to.ip};

    if (ip_is_v4(&to.ip))
        message_add_control(message, SOL_IP, IP_ORIGDSTADDR, &v4, sizeof v4);
    else
        message_add_control(message, SOL_IPV6, IPV6_ORIGDSTADDR, &v6, sizeof v6);
}

static void report_route(const struct socket *socket, const struct udp_envelope *envelope,
                         struct message *message)
{
    const int *options = socket->options.values;
    const struct in6_addr *ip = &envelope->destination.ip;
    struct in_pktinfo route = {LOOPBACK_INDEX, {ip->s6_addr32[3]}, {ip->s6_addr32[3]}};

    message_add_timestamp(message, socket, envelope->sent_ns);
    if (options[OPTION_V6_REPORT_DESTINATION])
        message_add_control(message, SOL_IPV6, IPV6_PKTINFO,
                            &(struct in6_pktinfo){*ip, LOOPBACK_INDEX}, sizeof(struct in6_pktinfo));
    if (options[ip_is_v4(ip) ? OPTION_V4_REPORT_ORIGINAL : OPTION_V6_REPORT_ORIGINAL])
        report_destination(envelope->destination, message);
    if (!ip_is_v4(ip)) {
        if (options[OPTION_V6_REPORT_HOPS])
            message_add_control(message, SOL_IPV6, IPV6_HOPLIMIT, &envelope->hops, sizeof(int));
        if (options[OPTION_V6_REPORT_CLASS])
            message_add_control(message, SOL_IPV6, IPV6_TCLASS, &envelope->class, sizeof(int));
        return;
    }
    if (options[OPTION_V4_REPORT_DESTINATION])
        message_add_control(message, SOL_IP, IP_PKTINFO, &route, sizeof route);
    if (options[OPTION_V4_REPORT_HOPS])
        message_add_control(message, SOL_IP, IP_TTL, &envelope->hops, sizeof(int));
    if (options[OPTION_V4_REPORT_CLASS])
        message_add_control(message, SOL_IP, IP_TOS, &(uint8_t){envelope->class}, 1);
}

static long receive_bounced(struct udp_socket *self, struct message *message)
{
    struct socket *socket = &self->inet.socket;
    struct packet *packet = packets_first(&self->bounced);

    if (!packet)
        return -EAGAIN;

    struct endpoint to = ((const struct udp_envelope *)packet->envelope)->destination;
    bool is_v4 = ip_is_v4(&to.ip), has_v4_form = socket->family == AF_INET;
    struct socket_address offender = {0};
    struct sock_extended_err error = {
        .ee_errno = ECONNREFUSED,
        .ee_origin = is_v4 ? SO_EE_ORIGIN_ICMP : SO_EE_ORIGIN_ICMP6,
        .ee_type = is_v4 ? V4_UNREACHABLE : V6_UNREACHABLE,
        .ee_code = is_v4 ? V4_NO_PORT : V6_NO_PORT,
    };
    char report[sizeof error + sizeof offender.v6];

    inet_encode(&self->inet, to, &message->address);
    inet_encode(&self->inet, (struct endpoint){to.ip, 0}, &offender);
    memcpy(mempcpy(report, &error, sizeof error), &offender.v6, offender.size);
    message_add_control(message, has_v4_form ? SOL_IP : SOL_IPV6,
                        has_v4_form ? IP_RECVERR : IPV6_RECVERR, report,
                        sizeof error + offender.size);
    message->result_flags |= MSG_ERRQUEUE;

    long result = message_put_datagram(message, packet);

    self->bounced_charge -= socket_charge_for(packet_size(packet));
    packets_drop(&self->bounced, packet);
    socket->error = self->bounced.count ? ECONNREFUSED : 0;
    return result;
}

static long udp_receive(struct socket *socket, struct message *message)
{
    struct packet *packet;

    if (message->flags & MSG_ERRQUEUE)
        return receive_bounced(udp_of(socket), message);

    long result = socket_await_datagram(socket, message, &packet);

    if (result || !packet)
        return result;

    const struct udp_envelope *envelope = (const struct udp_envelope *)packet->envelope;
    inet_encode(inet_of(socket), envelope->source, &message->address);
    report_route(socket, envelope, message);
    result = message_put_datagram(message, packet);
    if (!(message->flags & MSG_PEEK)) {
        udp_of(socket)->charged_bytes -= socket_charge_for(packet_size(packet));
        packets_drop(&socket->received, packet);
    }
    return result;
}

/* Even an unconnected socket is shut, which is how programs stop a thread that reads from one. */
static long udp_shutdown(struct socket *socket, unsigned directions)
{
    socket->shut |= directions;
    socket_wake(socket, EVENTS_ANY);
    return udp_of(socket)->connected ? 0 : -ENOTCONN;
}

static uint32_t udp_poll(struct socket *socket)
{
    return socket_common_events(socket) | (socket->received.count ? EVENTS_READ : 0) |
           (udp_of(socket)->bounced.count ? POLLERR : 0) | EVENTS_WRITE | POLLWRBAND;
}

static long udp_set_option(struct socket *socket, const struct option_call *call)
{
    if (call->level == IPPROTO_UDP && call->name == UDP_CORK && call->size >= sizeof(int) &&
        *(const int *)call->value == 0 && udp_of(socket)->is_gathering)
        send_gathered(udp_of(socket));
    return NOT_MINE;
}

static void udp_destroy(struct socket *socket)
{
    inet_release_port(inet_of(socket));
    packets_clear(&socket->received);
    packets_clear(&udp_of(socket)->gathered);
    packets_clear(&udp_of(socket)->bounced);
    shared_free(udp_of(socket));
}

static const struct protocol udp_protocol = {
    .bind = inet_bind,
    .connect = udp_connect,
    .name = udp_name,
    .send = udp_send,
    .receive = udp_receive,
    .shutdown = udp_shutdown,
    .poll = udp_poll,
    .set_option = udp_set_option,
    .destroy = udp_destroy,
};

struct socket *udp_create(int family, int protocol_number)
{
    struct udp_socket *self = shared_alloc(sizeof *self);

    inet_init(&self->inet, &udp_protocol, family, protocol_number);
    return &self->inet.socket;
}
