/* What unix.c (names and connections) and unix_data.c (sending and receiving) share. */
#pragma once

#include "engine/net/unix.h"

struct peer_identity {
    struct ucred ids;
    size_t group_count;
    gid_t *groups;
};

/* The struct outlives the file while a peer or an unread packet holds it. */
struct unix_socket {
    struct socket socket;
    int holds;
    bool closed, owns_name;
    struct socket_address name;
    struct unix_socket *peer;
    struct peer_identity identity; /* of the peer; a listener's own */
    size_t charged_bytes;          /* for what it sent that is still unread */

    struct list unaccepted;
    struct list_node in_listener;
    size_t unaccepted_count, backlog;

    struct wait_queue room; /* woken when it can take another connection or datagram */
    struct watcher peer_room;
};

static inline struct unix_socket *unix_of(struct socket *socket)
{
    return CONTAINER_OF(socket, struct unix_socket, socket);
}

struct unix_socket *unix_hold(struct unix_socket *self);
void unix_release(struct unix_socket *self);

/* The open socket, of the same type as `self`, that has this address. */
long unix_find(const struct unix_socket *self, const struct socket_address *address,
               struct unix_socket **found);

/* A socket that passes credentials has to have a name. */
void unix_name_if_needed(struct unix_socket *self);
void unix_set_peer(struct unix_socket *self, struct unix_socket *peer);

long unix_send(struct socket *socket, struct message *message);
long unix_receive(struct socket *socket, struct message *message);
uint32_t unix_poll(struct socket *socket);
void unix_drop_received(struct unix_socket *self);
