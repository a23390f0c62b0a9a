#include "engine/net/inet.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "base/random.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"

enum {
    SHORT_V6_ADDRESS_BYTES = offsetof(struct sockaddr_in6, sin6_scope_id)
};

/* Connections stand apart, so that finding a listener does not walk them. */
struct port {
    struct list receivers, others;
};

static RUN_SHARED struct shared_map ports; /* by protocol and number */
static RUN_SHARED uint32_t ports_given_out;

static struct in6_addr ip_from_v4(uint32_t host_order)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), htonl(host_order)}};
}

static uint32_t v4_of(const struct in6_addr *ip)
{
    return ntohl(ip->s6_addr32[3]);
}

static bool ip_is_wildcard(const struct in6_addr *ip)
{
    return ip_is_v4(ip) ? v4_of(ip) == INADDR_ANY : IN6_IS_ADDR_UNSPECIFIED(ip);
}

static bool ip_is_loopback(const struct in6_addr *ip)
{
    return ip_is_v4(ip) ? v4_of(ip) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
                        : IN6_IS_ADDR_LOOPBACK(ip);
}

static bool ip_is_group(const struct in6_addr *ip)
{
    return ip_is_v4(ip) ? IN_MULTICAST(v4_of(ip)) || v4_of(ip) == INADDR_BROADCAST
                        : IN6_IS_ADDR_MULTICAST(ip);
}

static struct in6_addr loopback_like(const struct in6_addr *ip)
{
    return ip_is_v4(ip) ? ip_from_v4(INADDR_LOOPBACK) : in6addr_loopback;
}

static int option(const struct inet_socket *self, enum option name)
{
    return self->socket.options.values[name];
}

static void explain_outside(const struct in6_addr *ip)
{
    char text[INET6_ADDRSTRLEN];

    inet_ntop(ip_is_v4(ip) ? AF_INET : AF_INET6, ip->s6_addr + (ip_is_v4(ip) ? 12 : 0), text,
              sizeof text);
    caveat(CAVEAT_NETWORK,
           "%s is unreachable, since the run has only a loopback; --net host uses the real "
           "network, but counts may then vary",
           text);
}

long inet_create(int family, int type, int protocol_number, struct socket **created)
{
    if (protocol_number < 0 || protocol_number >= IPPROTO_MAX)
        return -EINVAL;
    if (type == SOCK_STREAM && (protocol_number == 0 || protocol_number == IPPROTO_TCP)) {
        *created = tcp_create(family);
        return 0;
    }
    if (type == SOCK_DGRAM && (protocol_number == 0 || protocol_number == IPPROTO_UDP ||
                               protocol_number == IPPROTO_UDPLITE)) {
        *created = udp_create(family, protocol_number ? protocol_number : IPPROTO_UDP);
        return 0;
    }
    if (type == SOCK_RAW || protocol_number == IPPROTO_ICMP || protocol_number == IPPROTO_ICMPV6) {
        caveat(CAVEAT_NETWORK, "the run has no raw or ICMP sockets; --net host uses real ones");
        return type == SOCK_RAW ? -EPERM : -EACCES;
    }
    return type == SOCK_STREAM || type == SOCK_DGRAM ? -EPROTONOSUPPORT : -ESOCKTNOSUPPORT;
}

void inet_init(struct inet_socket *self, const struct protocol *protocol, int family,
               int protocol_number)
{
    socket_init(&self->socket, protocol, family,
                protocol_number == IPPROTO_TCP ? SOCK_STREAM : SOCK_DGRAM, protocol_number);
    self->chosen_ip = self->local.ip = family == AF_INET ? ip_from_v4(INADDR_ANY) : in6addr_any;
}

void inet_encode(const struct inet_socket *self, struct endpoint endpoint,
                 struct socket_address *address)
{
    if (self->socket.family == AF_INET) {
        address->size = sizeof address->v4;
        address->v4 = (struct sockaddr_in){AF_INET, htons(endpoint.port),
                                           .sin_addr = {endpoint.ip.s6_addr32[3]}};
    } else {
        address->size = sizeof address->v6;
        address->v6 =
            (struct sockaddr_in6){AF_INET6, htons(endpoint.port), .sin6_addr = endpoint.ip};
    }
}

/* `family` is what the address has to be. */
static long decode(int family, const struct socket_address *address, struct endpoint *endpoint)
{
    if (address->size < (family == AF_INET ? sizeof address->v4 : SHORT_V6_ADDRESS_BYTES))
        return -EINVAL;
    if (address->any.sa_family != family && !(family == AF_INET && !address->any.sa_family))
        return -EAFNOSUPPORT;
    endpoint->port = ntohs(address->v4.sin_port);
    endpoint->ip =
        family == AF_INET ? ip_from_v4(ntohl(address->v4.sin_addr.s_addr)) : address->v6.sin6_addr;
    return 0;
}

static bool covers(const struct inet_socket *self, const struct in6_addr *ip)
{
    const struct in6_addr *own = &self->local.ip;

    if (!ip_is_wildcard(own))
        return IN6_ARE_ADDR_EQUAL(own, ip);
    return ip_is_v4(own) ? ip_is_v4(ip) : !ip_is_v4(ip) || !option(self, OPTION_V6_ONLY);
}

static bool conflicts_with_any(const struct inet_socket *self, const struct list *sockets)
{
    LIST_FOR_EACH(struct inet_socket, other, sockets, in_port) {
        if (other == self || (option(self, OPTION_REUSE_PORT) && option(other, OPTION_REUSE_PORT)))
            continue;
        if (option(self, OPTION_REUSE_ADDRESS) && option(other, OPTION_REUSE_ADDRESS) &&
            !other->socket.listening)
            continue;
        if (covers(self, &other->local.ip) || covers(other, &self->local.ip))
            return true;
    }
    return false;
}

static bool conflicts(const struct inet_socket *self, const struct port *port)
{
    return conflicts_with_any(self, &port->receivers) || conflicts_with_any(self, &port->others);
}

/* In rotation, so that a closed connection's port is not seen again for a long while. */
static uint16_t find_free_port(int protocol_number)
{
    enum {
        PORT_COUNT = MODEL_LAST_PORT - MODEL_FIRST_PORT + 1
    };

    for (int tries = 0; tries < PORT_COUNT; tries++) {
        uint16_t number = MODEL_FIRST_PORT + ports_given_out++ % PORT_COUNT;

        if (!shared_map_find(&ports, protocol_number, number))
            return number;
    }
    return 0;
}

/* `number` is 0 for any. */
static long take_port(struct inet_socket *self, uint16_t number)
{
    int protocol_number = self->socket.protocol_number;

    if (!number && !(number = find_free_port(protocol_number)))
        return -EADDRINUSE;

    struct port *port = shared_map_find(&ports, protocol_number, number);
    if (port && conflicts(self, port))
        return -EADDRINUSE;
    if (!port) {
        port = shared_alloc(sizeof *port);
        shared_map_set(&ports, protocol_number, number, port);
    }
    self->port = port;
    self->local.port = number;
    list_append(self->socket.type == SOCK_DGRAM ? &port->receivers : &port->others, &self->in_port);
    return 0;
}

void inet_release_port(struct inet_socket *self)
{
    struct port *port = self->port;

    list_remove(&self->in_port);
    if (port && list_is_empty(&port->receivers) && list_is_empty(&port->others)) {
        shared_map_set(&ports, self->socket.protocol_number, self->local.port, NULL);
        shared_free(port);
    }
    self->port = NULL;
    self->local.port = 0;
}

void inet_share_port(struct inet_socket *self, const struct inet_socket *listener)
{
    self->port = listener->port;
    list_append(&self->port->others, &self->in_port);
}

void inet_disconnect(struct inet_socket *self)
{
    self->remote = (struct endpoint){0};
    self->local.ip = self->chosen_ip;
    if (!self->port_chosen)
        inet_release_port(self);
}

long inet_bind(struct socket *socket, const struct socket_address *address)
{
    struct inet_socket *self = inet_of(socket);
    struct endpoint wanted;
    long error = decode(socket->family, address, &wanted);

    if (error)
        return error;
    if (!ip_is_wildcard(&wanted.ip) && !ip_is_loopback(&wanted.ip) && !ip_is_group(&wanted.ip) &&
        !option(self, OPTION_V4_FREE_BIND)) {
        explain_outside(&wanted.ip);
        return -EADDRNOTAVAIL;
    }
    if (wanted.port && wanted.port < IPPORT_RESERVED && !credentials_capable(CAP_NET_BIND_SERVICE))
        return -EACCES;
    if (self->port || (ip_is_v4(&wanted.ip) && option(self, OPTION_V6_ONLY)))
        return -EINVAL;
    self->local.ip = wanted.ip;
    error = take_port(self, wanted.port);
    if (!error) {
        self->chosen_ip = wanted.ip;
        self->port_chosen = wanted.port != 0;
    }
    self->local.ip = self->chosen_ip;
    return error;
}

long inet_route(struct inet_socket *self, const struct socket_address *address,
                struct endpoint *source, struct endpoint *destination)
{
    bool as_v4 = self->socket.type == SOCK_DGRAM && address->any.sa_family == AF_INET;
    long error = decode(as_v4 ? AF_INET : self->socket.family, address, destination);
    struct in6_addr *ip = &destination->ip;
    const struct in6_addr *own = &self->local.ip;

    if (error)
        return error;
    if (ip_is_wildcard(ip))
        *ip = ip_is_loopback(own) && ip_is_v4(own) == ip_is_v4(ip) ? *own : loopback_like(ip);
    if (!ip_is_loopback(ip)) {
        explain_outside(ip);
        return -ENETUNREACH;
    }
    if (ip_is_v4(ip) ? option(self, OPTION_V6_ONLY) || IN6_IS_ADDR_LOOPBACK(own) : ip_is_v4(own))
        return -ENETUNREACH;
    if (!self->port && take_port(self, 0))
        return self->socket.type == SOCK_STREAM ? -EADDRNOTAVAIL : -EAGAIN;
    *source = (struct endpoint){ip_is_loopback(own) ? *own : loopback_like(ip), self->local.port};
    return 0;
}

long inet_start_listening(struct inet_socket *self)
{
    if (self->port ? conflicts(self, self->port) : take_port(self, 0) != 0)
        return -EADDRINUSE;
    list_remove(&self->in_port);
    list_append(&self->port->receivers, &self->in_port);
    return 0;
}

void inet_stop_listening(struct inet_socket *self)
{
    list_remove(&self->in_port);
    list_append(&self->port->others, &self->in_port);
}

/* 0 if the socket cannot take the packet; higher the more exactly it was asked for. */
static int fitness(const struct inet_socket *self, const struct endpoint *source,
                   const struct endpoint *destination)
{
    bool is_connected = self->remote.port != 0;

    if (!covers(self, &destination->ip) ||
        (is_connected &&
         (self->remote.port != source->port || !IN6_ARE_ADDR_EQUAL(&self->remote.ip, &source->ip))))
        return 0;
    return 1 + (self->socket.family == AF_INET) + 2 * !ip_is_wildcard(&self->local.ip) +
           4 * is_connected;
}

struct inet_socket *inet_find_receiver(int protocol_number, struct endpoint source,
                                       struct endpoint destination)
{
    const struct port *port = shared_map_find(&ports, protocol_number, destination.port);
    struct random random = {source.port};
    struct inet_socket *best = NULL;
    int best_fitness = 1, equals = 0;

    if (!port)
        return NULL;
    LIST_FOR_EACH(struct inet_socket, candidate, &port->receivers, in_port) {
        int own_fitness = fitness(candidate, &source, &destination);

        if (own_fitness < best_fitness)
            continue;
        equals = own_fitness > best_fitness ? 1 : equals + 1;
        best_fitness = own_fitness;
        /* SO_REUSEPORT spreads senders evenly; otherwise the newest socket wins. */
        if (!option(candidate, OPTION_REUSE_PORT) || random_below(&random, equals) == 0)
            best = candidate;
    }
    return best;
}
