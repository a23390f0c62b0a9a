/* NETLINK_ROUTE, for listing the loopback and its addresses. Nothing can be changed, so there is
 * never news for a subscriber. */
#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <string.h>

#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/net/interfaces.h"
#include "engine/task/process.h"

#define LOWER_LAYER_UP 0x10000 /* IFF_LOWER_UP, whose header clashes with glibc's */

struct netlink_socket {
    struct socket socket;
    struct sockaddr_nl name;
};

/* One message under construction. */
struct reply {
    struct nlmsghdr header;
    char body[512];
};

static RUN_SHARED struct shared_map port_ids;

static struct netlink_socket *netlink_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct netlink_socket, socket);
}

static void take_port_id(struct netlink_socket *self, uint32_t id)
{
    enum {
        FIRST_SPARE_ID = -4096
    };

    if (self->name.nl_pid)
        return;
    for (uint32_t spare = FIRST_SPARE_ID; shared_map_find(&port_ids, id, 0); spare--)
        id = spare;
    self->name.nl_pid = id;
    shared_map_set(&port_ids, id, 0, self);
}

static void append(struct reply *reply, const void *data, size_t size)
{
    memcpy(reply->body + reply->header.nlmsg_len - NLMSG_HDRLEN, data, size);
    reply->header.nlmsg_len += NLMSG_ALIGN(size);
}

static void append_attribute(struct reply *reply, int type, const void *data, size_t size)
{
    append(reply, &(struct rtattr){RTA_LENGTH(size), type}, sizeof(struct rtattr));
    append(reply, data, size);
}

static struct reply reply_to(const struct nlmsghdr *request, int type, bool is_part)
{
    return (struct reply){
        .header = {NLMSG_HDRLEN, type, is_part ? NLM_F_MULTI : 0, .nlmsg_seq = request->nlmsg_seq}};
}

static void queue_reply(struct netlink_socket *self, struct reply *reply)
{
    reply->header.nlmsg_pid = self->name.nl_pid;
    packets_append(&self->socket.received, packet_from_bytes(reply, reply->header.nlmsg_len, 0));
    socket_wake(&self->socket, EVENTS_READ);
}

static void send_link(struct netlink_socket *self, const struct nlmsghdr *request, bool is_part)
{
    static const char no_hardware_address[6];
    struct reply reply = reply_to(request, RTM_NEWLINK, is_part);
    struct ifinfomsg link = {
        .ifi_type = ARPHRD_LOOPBACK,
        .ifi_index = LOOPBACK_INDEX,
        .ifi_flags = LOOPBACK_FLAGS | LOWER_LAYER_UP,
    };

    append(&reply, &link, sizeof link);
    append_attribute(&reply, IFLA_IFNAME, LOOPBACK_NAME, sizeof LOOPBACK_NAME);
    append_attribute(&reply, IFLA_TXQLEN, &(int){LOOPBACK_QUEUE_LENGTH}, sizeof(int));
    append_attribute(&reply, IFLA_OPERSTATE, &(uint8_t){0}, 1);
    append_attribute(&reply, IFLA_MTU, &(int){MODEL_LOOPBACK_MTU}, sizeof(int));
    append_attribute(&reply, IFLA_ADDRESS, no_hardware_address, sizeof no_hardware_address);
    append_attribute(&reply, IFLA_BROADCAST, no_hardware_address, sizeof no_hardware_address);
    append_attribute(&reply, IFLA_STATS, &(struct rtnl_link_stats){0},
                     sizeof(struct rtnl_link_stats));
    queue_reply(self, &reply);
}

static void send_address(struct netlink_socket *self, const struct nlmsghdr *request, int family)
{
    struct reply reply = reply_to(request, RTM_NEWADDR, true);
    struct ifaddrmsg address = {family, family == AF_INET ? 8 : 128, IFA_F_PERMANENT, RT_SCOPE_HOST,
                                LOOPBACK_INDEX};
    uint32_t v4 = htonl(INADDR_LOOPBACK);

    append(&reply, &address, sizeof address);
    if (family == AF_INET) {
        append_attribute(&reply, IFA_ADDRESS, &v4, sizeof v4);
        append_attribute(&reply, IFA_LOCAL, &v4, sizeof v4);
        append_attribute(&reply, IFA_LABEL, LOOPBACK_NAME, sizeof LOOPBACK_NAME);
    } else {
        append_attribute(&reply, IFA_ADDRESS, &in6addr_loopback, sizeof in6addr_loopback);
    }
    queue_reply(self, &reply);
}

/* Routes, neighbours and the rest are empty lists. */
static void send_list(struct netlink_socket *self, const struct nlmsghdr *request)
{
    int family = request->nlmsg_len > NLMSG_HDRLEN ? *(const uint8_t *)NLMSG_DATA(request) : 0;
    struct reply done = reply_to(request, NLMSG_DONE, true);

    if (request->nlmsg_type == RTM_GETLINK)
        send_link(self, request, true);
    if (request->nlmsg_type == RTM_GETADDR && family != AF_INET6)
        send_address(self, request, AF_INET);
    if (request->nlmsg_type == RTM_GETADDR && family != AF_INET)
        send_address(self, request, AF_INET6);
    append(&done, &(int){0}, sizeof(int));
    queue_reply(self, &done);
}

static bool names_loopback(const struct nlmsghdr *request)
{
    const struct ifinfomsg *link = NLMSG_DATA(request);
    int size = (int)request->nlmsg_len - (int)NLMSG_SPACE(sizeof *link);

    if (size < 0 || link->ifi_index)
        return size >= 0 && link->ifi_index == LOOPBACK_INDEX;
    for (struct rtattr *attribute = IFLA_RTA(link); RTA_OK(attribute, size);
         attribute = RTA_NEXT(attribute, size))
        if (attribute->rta_type == IFLA_IFNAME)
            return RTA_PAYLOAD(attribute) >= sizeof LOOPBACK_NAME &&
                   memcmp(RTA_DATA(attribute), LOOPBACK_NAME, sizeof LOOPBACK_NAME) == 0;
    return false;
}

static void answer(struct netlink_socket *self, const struct nlmsghdr *request)
{
    enum {
        KIND_MASK = 3,
        KIND_GET = RTM_GETLINK & KIND_MASK
    };
    struct nlmsgerr verdict = {0, *request};

    if (!(request->nlmsg_flags & NLM_F_REQUEST) || request->nlmsg_type < RTM_BASE) {
        verdict.error = 0;
    } else if ((request->nlmsg_type & KIND_MASK) != KIND_GET) {
        verdict.error = -EPERM;
    } else if (request->nlmsg_flags & NLM_F_DUMP) {
        send_list(self, request);
        return;
    } else if (request->nlmsg_type != RTM_GETLINK) {
        caveat(CAVEAT_NETWORK,
               "netlink request %d is not modelled; --net host asks the real kernel",
               request->nlmsg_type);
        verdict.error = -EOPNOTSUPP;
    } else if (names_loopback(request)) {
        send_link(self, request, false);
    } else {
        verdict.error = -ENODEV;
    }
    if (verdict.error || (request->nlmsg_flags & NLM_F_ACK)) {
        struct reply reply = reply_to(request, NLMSG_ERROR, false);

        reply.header.nlmsg_flags = NLM_F_CAPPED;
        append(&reply, &verdict, sizeof verdict);
        queue_reply(self, &reply);
    }
}

static long netlink_send(struct socket *socket, struct message *message)
{
    size_t size = message->data->size - message->data->done;

    if (socket->protocol_number != NETLINK_ROUTE)
        return -EPERM;
    if (size > (size_t)socket->options.values[OPTION_SEND_BYTES])
        return -EMSGSIZE;
    if (socket->received.bytes > (size_t)socket->options.values[OPTION_RECEIVE_BYTES])
        return -ENOBUFS;

    struct packet *packet = packet_from_transfer(message->data, size, 0);
    if (!packet)
        return -EFAULT;
    take_port_id(netlink_of(socket), current->process->pid);
    long left = size;
    for (struct nlmsghdr *request = (struct nlmsghdr *)packet->data; NLMSG_OK(request, left);
         request = NLMSG_NEXT(request, left))
        answer(netlink_of(socket), request);
    shared_free(packet);
    return size;
}

static long netlink_name(struct socket *socket, bool of_peer, struct socket_address *address)
{
    address->size = sizeof address->netlink;
    address->netlink = of_peer ? (struct sockaddr_nl){0} : netlink_of(socket)->name;
    address->netlink.nl_family = AF_NETLINK;
    return 0;
}

static long netlink_receive(struct socket *socket, struct message *message)
{
    struct packet *packet;
    long result = socket_await_datagram(socket, message, &packet);

    if (result || !packet)
        return result;
    netlink_name(socket, true, &message->address);
    result = message_put_datagram(message, packet);
    if (!(message->flags & MSG_PEEK))
        packets_drop(&socket->received, packet);
    return result;
}

static long netlink_connect(struct socket *socket, const struct socket_address *address)
{
    if (address->size < sizeof address->netlink || address->any.sa_family != AF_NETLINK)
        return -EINVAL;
    take_port_id(netlink_of(socket), current->process->pid);
    return 0;
}

static long netlink_bind(struct socket *socket, const struct socket_address *address)
{
    struct netlink_socket *self = netlink_of(socket);
    uint32_t id = address->netlink.nl_pid;

    if (address->size < sizeof address->netlink || address->any.sa_family != AF_NETLINK ||
        (self->name.nl_pid && id != self->name.nl_pid))
        return -EINVAL;
    if (!self->name.nl_pid && id && shared_map_find(&port_ids, id, 0))
        return -EADDRINUSE;
    take_port_id(self, id ? id : (uint32_t)current->process->pid);
    self->name.nl_groups = address->netlink.nl_groups;
    return 0;
}

static uint32_t netlink_poll(struct socket *socket)
{
    return (socket->received.count ? EVENTS_READ : 0) | EVENTS_WRITE | POLLWRBAND;
}

static void netlink_destroy(struct socket *socket)
{
    shared_map_set(&port_ids, netlink_of(socket)->name.nl_pid, 0, NULL);
    packets_clear(&socket->received);
    shared_free(netlink_of(socket));
}

static const struct protocol netlink_protocol = {
    .bind = netlink_bind,
    .connect = netlink_connect,
    .name = netlink_name,
    .send = netlink_send,
    .receive = netlink_receive,
    .poll = netlink_poll,
    .destroy = netlink_destroy,
};

long netlink_create(int type, int protocol_number, struct socket **created)
{
    if (type != SOCK_RAW && type != SOCK_DGRAM)
        return -ESOCKTNOSUPPORT;
    /* No device ever comes or goes, so a socket for such events only has to be there. */
    if (protocol_number != NETLINK_ROUTE && protocol_number != NETLINK_KOBJECT_UEVENT) {
        /* PAM, libselinux and ss try these, and take this error for a kernel without them. */
        if (protocol_number != NETLINK_AUDIT && protocol_number != NETLINK_SOCK_DIAG &&
            protocol_number != NETLINK_SELINUX)
            caveat(CAVEAT_NETWORK,
                   "netlink protocol %d is not modelled; --net host asks the real kernel",
                   protocol_number);
        return -EPROTONOSUPPORT;
    }

    struct netlink_socket *self = shared_alloc(sizeof *self);
    socket_init(&self->socket, &netlink_protocol, AF_NETLINK, type, protocol_number);
    *created = &self->socket;
    return 0;
}
