#include <errno.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/net/unix_private.h"
#include "engine/task/process.h"

#define PATH_OFFSET offsetof(struct sockaddr_un, sun_path)

static const struct protocol unix_protocol;
static RUN_SHARED struct shared_map by_path, by_abstract_name;
static RUN_SHARED uint32_t automatic_names;

/* Stands in `by_path` once a path's socket has closed. */
static RUN_SHARED struct unix_socket closed_socket;

struct unix_socket *unix_hold(struct unix_socket *self)
{
    self->holds++;
    return self;
}

void unix_release(struct unix_socket *self)
{
    if (--self->holds > 0)
        return;
    shared_free(self->identity.groups);
    shared_free(self);
}

static struct unix_socket *unix_new(int type)
{
    struct unix_socket *self = shared_alloc(sizeof *self);

    socket_init(&self->socket, &unix_protocol, AF_UNIX, type, 0);
    return unix_hold(self);
}

long unix_create(int type, int protocol_number, struct socket **created)
{
    if (protocol_number != 0 && protocol_number != PF_UNIX)
        return -EPROTONOSUPPORT;
    if (type == SOCK_RAW)
        type = SOCK_DGRAM;
    if (type != SOCK_STREAM && type != SOCK_DGRAM && type != SOCK_SEQPACKET)
        return -ESOCKTNOSUPPORT;
    *created = &unix_new(type)->socket;
    return 0;
}

static bool is_valid(const struct socket_address *address)
{
    return address->size > PATH_OFFSET && address->size <= sizeof address->local &&
           address->any.sa_family == AF_UNIX;
}

bool unix_address_is_path(const struct socket_address *address)
{
    return is_valid(address) && address->local.sun_path[0];
}

bool unix_path_is_foreign(const struct socket_address *address)
{
    return unix_address_is_path(address) && !address->lookup_error &&
           !shared_map_find(&by_path, address->device, address->inode);
}

static uint64_t name_hash(const struct socket_address *address)
{
    uint64_t hash = address->size;

    for (size_t i = 0; i < address->size - PATH_OFFSET; i++)
        hash = random_mix(hash + (unsigned char)address->local.sun_path[i] + 1);
    return hash;
}

/* Name services that libc merely tries, and does without. */
static bool is_optional_service(const char *path)
{
    return strstr(path, "/run/nscd/") || strstr(path, "/run/systemd/userdb/") ||
           strstr(path, "/var/lib/sss/");
}

long unix_find(const struct unix_socket *self, const struct socket_address *address,
               struct unix_socket **found)
{
    const char *path = address->local.sun_path;

    if (!is_valid(address))
        return -EINVAL;
    if (address->lookup_error)
        return address->lookup_error;
    *found = *path ? shared_map_find(&by_path, address->device, address->inode)
                   : shared_map_find(&by_abstract_name, name_hash(address), self->socket.type);
    if (!*found && *path && !is_optional_service(path))
        caveat(CAVEAT_NETWORK,
               "the socket '%.108s' was not bound in the run, so the connection was refused; "
               "--net host reaches servers outside",
               path);
    if (!*found || *found == &closed_socket)
        return -ECONNREFUSED;
    return (*found)->socket.type == self->socket.type ? 0 : -EPROTOTYPE;
}

static long take_name(struct unix_socket *self, const struct socket_address *address)
{
    if (address->local.sun_path[0]) {
        shared_map_set(&by_path, address->device, address->inode, self);
    } else {
        if (shared_map_find(&by_abstract_name, name_hash(address), self->socket.type))
            return -EADDRINUSE;
        shared_map_set(&by_abstract_name, name_hash(address), self->socket.type, self);
    }
    self->name = *address;
    if (address->local.sun_path[0])
        self->name.size =
            PATH_OFFSET + strnlen(address->local.sun_path, address->size - PATH_OFFSET) + 1;
    self->owns_name = true;
    return 0;
}

static void take_automatic_name(struct unix_socket *self)
{
    enum {
        DIGITS = 5,
        NAME_COUNT = 1 << 4 * DIGITS
    };
    struct socket_address address = {.size = PATH_OFFSET + 1 + DIGITS, .local = {AF_UNIX, ""}};

    for (int tries = 0; self->name.size == 0 && tries < NAME_COUNT; tries++) {
        snprintf(address.local.sun_path + 1, DIGITS + 1, "%05x", ++automatic_names % NAME_COUNT);
        take_name(self, &address);
    }
}

void unix_name_if_needed(struct unix_socket *self)
{
    if (self->socket.options.values[OPTION_PASS_CREDENTIALS])
        take_automatic_name(self);
}

static long unix_bind(struct socket *socket, const struct socket_address *address)
{
    struct unix_socket *self = unix_of(socket);

    if (address->size == PATH_OFFSET && address->any.sa_family == AF_UNIX) {
        take_automatic_name(self);
        return 0;
    }
    return is_valid(address) && self->name.size == 0 ? take_name(self, address) : -EINVAL;
}

static long unix_name(struct socket *socket, bool of_peer, struct socket_address *address)
{
    const struct unix_socket *named = of_peer ? unix_of(socket)->peer : unix_of(socket);

    if (!named)
        return -ENOTCONN;
    *address = named->name;
    address->any.sa_family = AF_UNIX;
    address->size = MAX(address->size, PATH_OFFSET);
    return 0;
}

static void set_identity(struct unix_socket *self, struct peer_identity identity)
{
    shared_free(self->identity.groups);
    self->identity = identity;
    self->identity.groups = identity.group_count
                                ? shared_copy(identity.groups, identity.group_count * sizeof(gid_t))
                                : NULL;
}

static struct peer_identity current_identity(void)
{
    const struct credentials *own = &current->process->credentials;

    return (struct peer_identity){
        {current->process->pid, own->euid, own->egid}, own->group_count, own->groups};
}

void unix_set_peer(struct unix_socket *self, struct unix_socket *peer)
{
    struct unix_socket *old = self->peer;

    watcher_remove(&self->peer_room);
    self->peer = peer ? unix_hold(peer) : NULL;
    if (old)
        unix_release(old);
}

void unix_pair(struct socket *one, struct socket *other)
{
    unix_set_peer(unix_of(one), unix_of(other));
    unix_set_peer(unix_of(other), unix_of(one));
    set_identity(unix_of(one), current_identity());
    set_identity(unix_of(other), current_identity());
}

static long connect_datagram(struct unix_socket *self, const struct socket_address *address)
{
    struct unix_socket *peer = NULL;

    if (address->size < PATH_OFFSET)
        return -EINVAL;
    if (address->any.sa_family != AF_UNSPEC) {
        long error = unix_find(self, address, &peer);
        if (error)
            return error;
        if (peer->peer && peer->peer != self)
            return -EPERM;
    }
    bool leaves_old_peer = self->peer && self->peer != peer;
    unix_set_peer(self, peer);
    if (leaves_old_peer)
        unix_drop_received(self);
    return 0;
}

/* The connection is made at once, and waits in the listener to be accepted. */
static void join(struct unix_socket *self, struct unix_socket *listener)
{
    struct unix_socket *server = unix_new(self->socket.type);

    server->name = listener->name;
    server->socket.options.values[OPTION_PASS_CREDENTIALS] =
        listener->socket.options.values[OPTION_PASS_CREDENTIALS];
    unix_pair(&self->socket, &server->socket);
    set_identity(self, listener->identity);
    list_append(&listener->unaccepted, &server->in_listener);
    listener->unaccepted_count++;
    socket_wake(&listener->socket, EVENTS_READ);
}

static long unix_connect(struct socket *socket, const struct socket_address *address)
{
    struct unix_socket *self = unix_of(socket), *listener;
    int64_t deadline_ns = socket_deadline(socket, socket->options.send_timeout_ns);

    unix_name_if_needed(self);
    if (socket->type == SOCK_DGRAM)
        return connect_datagram(self, address);
    for (;;) {
        long error = unix_find(self, address, &listener);

        if (error)
            return error;
        if (!listener->socket.listening || (listener->socket.shut & SHUT_RECEIVING))
            return -ECONNREFUSED;
        if (self->peer || socket->listening)
            return self->peer ? -EISCONN : -EINVAL;
        if (listener->unaccepted_count <= listener->backlog)
            break;
        unix_hold(listener);
        error = socket_wait_turn(&listener->room, deadline_ns, "room in a listener's backlog");
        unix_release(listener);
        if (error)
            return error;
    }
    join(self, listener);
    return 0;
}

static long unix_listen(struct socket *socket, int backlog)
{
    struct unix_socket *self = unix_of(socket);

    if (socket->type == SOCK_DGRAM)
        return -EOPNOTSUPP;
    if (self->name.size == 0 || self->peer)
        return -EINVAL;
    socket->listening = true;
    self->backlog = backlog;
    set_identity(self, current_identity());
    wait_wake_all(&self->room, EVENTS_ANY);
    return 0;
}

static long unix_accept(struct socket *socket, struct socket **accepted)
{
    struct unix_socket *self = unix_of(socket);
    int64_t deadline_ns = socket_deadline(socket, socket->options.receive_timeout_ns);

    if (socket->type == SOCK_DGRAM)
        return -EOPNOTSUPP;
    if (!socket->listening)
        return -EINVAL;
    while (self->unaccepted_count == 0) {
        if ((socket->shut & SHUT_RECEIVING) && deadline_ns != NO_WAIT)
            return -EINVAL;
        long error = socket_wait_turn(socket->file.queue, deadline_ns, "a connection");
        if (error)
            return error;
    }
    *accepted = &LIST_FIRST_ITEM(&self->unaccepted, struct unix_socket, in_listener)->socket;
    list_remove(self->unaccepted.first);
    self->unaccepted_count--;
    wait_wake(&self->room, EVENTS_ANY);
    return 0;
}

static long unix_shutdown(struct socket *socket, unsigned directions)
{
    struct unix_socket *peer = unix_of(socket)->peer;

    socket->shut |= directions;
    socket_wake(socket, EVENTS_ANY);
    wait_wake_all(&unix_of(socket)->room, EVENTS_ANY);
    if (peer && !peer->closed && socket->type != SOCK_DGRAM) {
        peer->socket.shut |= (directions & SHUT_RECEIVING ? SHUT_SENDING : 0) |
                             (directions & SHUT_SENDING ? SHUT_RECEIVING : 0);
        socket_wake(&peer->socket, EVENTS_ANY);
    }
    return 0;
}

static long unix_ioctl(struct socket *socket, uint32_t request, guest_addr argument)
{
    return request == SIOCOUTQ ? channel_put_int(argument, unix_of(socket)->charged_bytes)
                               : NOT_MINE;
}

static long unix_get_option(struct socket *socket, struct option_call *call)
{
    const struct peer_identity *identity = &unix_of(socket)->identity;
    size_t groups_bytes = identity->group_count * sizeof(gid_t);

    if (call->level != SOL_SOCKET)
        return NOT_MINE;
    if (call->name == SO_PEERCRED && identity->ids.pid)
        return option_answer(call, &identity->ids, sizeof identity->ids);
    if (call->name != SO_PEERGROUPS)
        return NOT_MINE;
    if (!identity->ids.pid)
        return -ENODATA;
    call->size = groups_bytes;
    call->long_answer = identity->groups;
    return groups_bytes <= call->room ? 0 : -ERANGE;
}

static void give_up_name(const struct unix_socket *self)
{
    if (self->name.local.sun_path[0])
        shared_map_set(&by_path, self->name.device, self->name.inode, &closed_socket);
    else
        shared_map_set(&by_abstract_name, name_hash(&self->name), self->socket.type, NULL);
}

static void unix_destroy(struct socket *socket)
{
    struct unix_socket *self = unix_of(socket);

    self->closed = true;
    if (self->owns_name)
        give_up_name(self);
    if (self->peer && socket->type != SOCK_DGRAM &&
        (socket->received.count || self->in_listener.list))
        self->peer->socket.error = ECONNRESET;
    list_remove(&self->in_listener);
    unix_shutdown(socket, SHUT_BOTH);
    unix_set_peer(self, NULL);
    LIST_FOR_EACH(struct unix_socket, server, &self->unaccepted, in_listener)
        file_release(&server->socket.file);
    unix_drop_received(self);
    unix_release(self);
}

static const struct protocol unix_protocol = {
    .bind = unix_bind,
    .connect = unix_connect,
    .listen = unix_listen,
    .accept = unix_accept,
    .name = unix_name,
    .send = unix_send,
    .receive = unix_receive,
    .shutdown = unix_shutdown,
    .poll = unix_poll,
    .ioctl = unix_ioctl,
    .get_option = unix_get_option,
    .destroy = unix_destroy,
};
