/* What TCP and UDP share: addresses and ports. The machine has only a loopback, and its ports are
 * private to the run. IPv4 addresses are kept in their IPv6-mapped form. */
#pragma once

#include "engine/net/socket.h"

struct endpoint {
    struct in6_addr ip;
    uint16_t port; /* in host order */
};

struct inet_socket {
    struct socket socket;
    struct endpoint local, remote;
    struct in6_addr chosen_ip; /* by `bind`, or else the wildcard */
    bool port_chosen;
    struct port *port; /* null unless bound */
    struct list_node in_port;
};

static inline struct inet_socket *inet_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct inet_socket, socket);
}

static inline bool ip_is_v4(const struct in6_addr *ip)
{
    return IN6_IS_ADDR_V4MAPPED(ip);
}

long inet_create(int family, int type, int protocol_number, struct socket **created);
struct socket *tcp_create(int family);
struct socket *udp_create(int family, int protocol_number);

void inet_init(struct inet_socket *self, const struct protocol *protocol, int family,
               int protocol_number);
void inet_encode(const struct inet_socket *self, struct endpoint endpoint,
                 struct socket_address *address);

/* Works out both ends for reaching `address`, taking a port if the socket has none. */
long inet_route(struct inet_socket *self, const struct socket_address *address,
                struct endpoint *source, struct endpoint *destination);

long inet_bind(struct socket *socket, const struct socket_address *address);

/* Makes a TCP socket one that `inet_find_receiver` finds, or no longer. UDP ones always are. */
long inet_start_listening(struct inet_socket *self);
void inet_stop_listening(struct inet_socket *self);

struct inet_socket *inet_find_receiver(int protocol_number, struct endpoint source,
                                       struct endpoint destination);
void inet_share_port(struct inet_socket *self, const struct inet_socket *listener);

/* Forgets the peer, and what `bind` did not choose. */
void inet_disconnect(struct inet_socket *self);
void inet_release_port(struct inet_socket *self);
