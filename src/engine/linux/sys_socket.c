/* Making, naming and connecting sockets, and their options. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "engine/fs/fs.h"
#include "engine/io/descriptors.h"
#include "engine/linux/descriptor_pair.h"
#include "engine/linux/handlers.h"
#include "engine/linux/socket_arguments.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/net/host.h"
#include "engine/net/unix.h"

#define SOCKET_FLAGS (SOCK_NONBLOCK | SOCK_CLOEXEC)
#define SOCKET_TYPE_MASK 0xf

long socket_from_descriptor(int fd, struct socket **socket)
{
    struct file *file = descriptor_file(fd);

    *socket = file ? socket_from_file(file) : NULL;
    return *socket ? 0 : file ? -ENOTSOCK : -EBADF;
}

long socket_address_read(guest_addr from, int size, struct socket_address *address)
{
    if (size < 0 || (size_t)size > sizeof address->storage)
        return -EINVAL;
    /* The zeros past its end also terminate a path. */
    memset(address, 0, sizeof *address);
    address->size = size;
    return guest_copy_in(from, &address->storage, size);
}

long socket_address_write(const struct socket_address *address, guest_addr to,
                          guest_addr size_address)
{
    int room;

    if (!guest_read(size_address, &room, sizeof room))
        return -EFAULT;
    if (room < 0)
        return -EINVAL;
    if (!guest_write(to, &address->storage, MIN((socklen_t)room, address->size)))
        return -EFAULT;
    return channel_put_int(size_address, address->size);
}

/* The host's working directory is not the guest's. */
static long make_path_absolute(struct socket_address *address)
{
    char *path = address->local.sun_path;
    struct file *node;
    long error = fs_open(AT_FDCWD, path, O_PATH, 0, &node);

    if (error)
        return error;
    if (snprintf(path, sizeof address->local.sun_path, "%s", node->path) >=
        (int)sizeof address->local.sun_path)
        error = -ENAMETOOLONG;
    address->size = sizeof address->local;
    file_release(node);
    return error;
}

long socket_address_look_up(struct socket *socket, struct socket_address *address)
{
    struct stat status = {0};

    if (socket->family != AF_UNIX || !unix_address_is_path(address))
        return 0;
    address->lookup_error = fs_find_socket(address->local.sun_path, &status);
    address->device = status.st_dev;
    address->inode = status.st_ino;
    if (!socket->host && !(settings->host_network && unix_path_is_foreign(address)))
        return 0;

    long error = make_path_absolute(address);
    return error || socket->host ? error : host_socket_adopt(socket);
}

static long create(int family, int type, int protocol_number, struct socket **socket)
{
    if (type & ~(SOCKET_TYPE_MASK | SOCKET_FLAGS))
        return -EINVAL;

    long error = socket_create(family, type & SOCKET_TYPE_MASK, protocol_number, socket);
    if (!error)
        (*socket)->file.flags |= type & SOCK_NONBLOCK;
    return error;
}

long sys_socket(int family, int type, int protocol_number)
{
    struct socket *socket;
    long error = create(family, type, protocol_number, &socket);

    return error ? error : descriptor_install(&socket->file, type & SOCK_CLOEXEC);
}

long sys_socketpair(int family, int type, int protocol_number, guest_addr fds_out)
{
    struct socket *one, *other;
    long error = create(family, type, protocol_number, &one);

    if (error)
        return error;
    error = family == AF_UNIX ? create(family, type, protocol_number, &other) : -EOPNOTSUPP;
    if (error) {
        file_release(&one->file);
        return error;
    }
    unix_pair(one, other);
    return descriptor_pair_install((struct file *[]){&one->file, &other->file}, type & SOCK_CLOEXEC,
                                   fds_out);
}

static long create_path(struct socket *socket, struct socket_address *address)
{
    struct socket_address name;
    struct stat status;

    if (socket->protocol->name(socket, false, &name) || name.size > sizeof(sa_family_t) ||
        socket->host)
        return -EINVAL;

    long error = fs_create_socket(address->local.sun_path, socket->file.mode & ALLPERMS, &status);
    address->device = status.st_dev;
    address->inode = status.st_ino;
    return error;
}

long sys_bind(int fd, guest_addr from, int size)
{
    struct socket_address address;
    struct socket *socket;
    long error;

    if ((error = socket_from_descriptor(fd, &socket)) ||
        (error = socket_address_read(from, size, &address)))
        return error;
    if (socket->family == AF_UNIX && unix_address_is_path(&address) &&
        (error = create_path(socket, &address)))
        return error;
    return socket->protocol->bind(socket, &address);
}

long sys_connect(int fd, guest_addr from, int size)
{
    struct socket_address address;
    struct socket *socket;
    long error;

    if ((error = socket_from_descriptor(fd, &socket)) ||
        (error = socket_address_read(from, size, &address)) ||
        (error = socket_address_look_up(socket, &address)))
        return error;
    file_hold(&socket->file);
    error = socket->protocol->connect(socket, &address);
    file_release(&socket->file);
    return error;
}

long sys_listen(int fd, unsigned backlog)
{
    struct socket *socket;
    long error = socket_from_descriptor(fd, &socket);

    if (error || !socket->protocol->listen)
        return error ? error : -EOPNOTSUPP;
    return socket->protocol->listen(socket, MIN(backlog, MODEL_LISTEN_BACKLOG));
}

long sys_accept4(int fd, guest_addr peer_out, guest_addr size_address, int flags)
{
    struct socket *listener, *accepted;
    struct socket_address peer = {0};
    long error;

    if (flags & ~SOCKET_FLAGS)
        return -EINVAL;
    if ((error = socket_from_descriptor(fd, &listener)))
        return error;
    /* A connection stays in the backlog if there is no descriptor for it: servers count on that. */
    if (!descriptor_is_available())
        return -EMFILE;
    if (!listener->protocol->accept)
        return -EOPNOTSUPP;
    file_hold(&listener->file);
    error = listener->protocol->accept(listener, &accepted);
    file_release(&listener->file);
    if (error)
        return error;

    accepted->file.flags |= flags & SOCK_NONBLOCK;
    /* A connection that has been reset gives an error here, but still its peer's name. */
    accepted->protocol->name(accepted, true, &peer);
    if (peer_out && (error = socket_address_write(&peer, peer_out, size_address))) {
        file_release(&accepted->file);
        return error;
    }
    return descriptor_install(&accepted->file, flags & SOCK_CLOEXEC);
}

long sys_accept(int fd, guest_addr peer_out, guest_addr size_address)
{
    return sys_accept4(fd, peer_out, size_address, 0);
}

long sys_shutdown(int fd, int how)
{
    struct socket *socket;
    long error = socket_from_descriptor(fd, &socket);

    if (error || !socket->protocol->shutdown)
        return error ? error : -EOPNOTSUPP;
    if (how < SHUT_RD || how > SHUT_RDWR)
        return -EINVAL;
    return socket->protocol->shutdown(socket, how == SHUT_RD   ? SHUT_RECEIVING
                                              : how == SHUT_WR ? SHUT_SENDING
                                                               : SHUT_BOTH);
}

static long write_name(int fd, bool of_peer, guest_addr to, guest_addr size_address)
{
    struct socket_address address = {0};
    struct socket *socket;
    long error;

    if ((error = socket_from_descriptor(fd, &socket)) ||
        (error = socket->protocol->name(socket, of_peer, &address)))
        return error;
    return socket_address_write(&address, to, size_address);
}

long sys_getsockname(int fd, guest_addr to, guest_addr size_address)
{
    return write_name(fd, false, to, size_address);
}

long sys_getpeername(int fd, guest_addr to, guest_addr size_address)
{
    return write_name(fd, true, to, size_address);
}

long sys_getsockopt(int fd, int level, int name, guest_addr value, guest_addr size_address)
{
    struct option_call call = {.level = level, .name = name};
    struct socket *socket;
    int size;
    long error;

    if ((error = socket_from_descriptor(fd, &socket)) ||
        (error = guest_copy_in(size_address, &size, sizeof size)))
        return error;
    if (size < 0)
        return -EINVAL;
    call.room = size;
    call.size = MIN(call.room, sizeof call.value);
    error = options_get(socket, &call);
    if (!error)
        error = guest_copy_out(value, call.long_answer ? call.long_answer : call.value, call.size);
    if ((!error || error == -ERANGE) && channel_put_int(size_address, call.size))
        return -EFAULT;
    return error;
}

long sys_setsockopt(int fd, int level, int name, guest_addr value, int size)
{
    struct option_call call = {.level = level, .name = name};
    struct socket *socket;
    long error;

    if (size < 0)
        return -EINVAL;
    call.size = MIN((size_t)size, sizeof call.value);
    if ((error = socket_from_descriptor(fd, &socket)) ||
        (error = guest_copy_in(value, call.value, call.size)))
        return error;
    return options_set(socket, &call);
}
