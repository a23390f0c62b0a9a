/* What tcp.c (connections) and tcp_data.c (the byte stream) share. */
#pragma once

#include <netinet/tcp.h>

#include "engine/net/inet.h"

enum {
    TCP_SEGMENT_BYTES = 65483
};

enum urgency {
    URGENT_NONE,
    URGENT_UNREAD,
    URGENT_READ, /* the mark stays until the stream passes it */
};

struct tcp_socket {
    struct inet_socket inet;
    int state; /* TCP_CLOSE, TCP_LISTEN, TCP_SYN_SENT or TCP_ESTABLISHED */
    bool connect_pending, was_connected; /* as far as `connect` has told the guest */
    bool end_received, awaits_room;
    struct tcp_socket *peer; /* null once that has closed */

    enum urgency urgency;
    size_t bytes_before_mark;
    char urgent_byte;

    struct list unaccepted, knocking; /* the second are clients that found the backlog full */
    size_t unaccepted_count, backlog;
    struct list_node in_listener;
    struct alarm connect_timeout; /* also ends the deferral of a connection */
    struct list deferred;         /* connections that wait for data, under TCP_DEFER_ACCEPT */
    struct tcp_socket *deferring_listener;
    struct packet_queue corked; /* written, but not sent yet */
    struct alarm cork_timeout, stall_timeout;
};

static inline struct tcp_socket *tcp_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct tcp_socket, inet.socket);
}

static inline struct socket *tcp_socket(struct tcp_socket *self)
{
    return &self->inet.socket;
}

/* Acts on a reset from the other end. */
void tcp_receive_reset(struct tcp_socket *self);

/* Ends a connection whose peer has left it waiting. */
void tcp_time_out(struct tcp_socket *self);

/* Lets a connection be accepted, if it was held back until something came. */
void tcp_end_deferral(struct tcp_socket *self);

void tcp_send_corked(struct tcp_socket *self);
long tcp_send(struct socket *socket, struct message *message);
long tcp_receive(struct socket *socket, struct message *message);
uint32_t tcp_poll(struct socket *socket);
long tcp_ioctl(struct socket *socket, uint32_t request, guest_addr argument);
