/* Sending and receiving on sockets. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "engine/linux/handlers.h"
#include "engine/linux/socket_arguments.h"
#include "engine/linux/time_values.h"
#include "engine/machine/model.h"

#define FIELD(header, member) ((header) + offsetof(struct msghdr, member))

/* A message in one buffer. */
struct plain_message {
    struct message message;
    struct transfer data;
    struct iovec part;
};

/* A `struct msghdr` with all that it points to. */
struct full_message {
    struct msghdr header;
    struct message message;
    struct transfer data;
    struct iovec parts[IOV_MAX];
    _Alignas(struct cmsghdr) char control[MODEL_CONTROL_BYTES];
};

static long exchange(struct socket *socket, struct message *message,
                     long (*operation)(struct socket *socket, struct message *message))
{
    message->data->nonblocking = socket->file.flags & O_NONBLOCK;
    file_hold(&socket->file);

    long result = operation(socket, message);
    file_release(&socket->file);
    return result;
}

static long send_to(struct socket *socket, struct message *message, guest_addr address, int size)
{
    long error = address ? socket_address_read(address, size, &message->address) : 0;

    if (!error && socket->type == SOCK_DGRAM)
        error = socket_address_look_up(socket, &message->address);
    return error ? error : exchange(socket, message, socket_send);
}

static struct message *wrap_buffer(struct plain_message *plain, guest_addr buffer, size_t size,
                                   int flags)
{
    transfer_from_buffer(&plain->data, &plain->part, buffer, size);
    plain->message = (struct message){.data = &plain->data, .flags = flags};
    return &plain->message;
}

long sys_sendto(int fd, guest_addr buffer, size_t size, int flags, guest_addr address,
                int address_size)
{
    struct plain_message plain;
    struct socket *socket;
    long error = socket_from_descriptor(fd, &socket);

    return error ? error
                 : send_to(socket, wrap_buffer(&plain, buffer, size, flags), address, address_size);
}

long sys_recvfrom(int fd, guest_addr buffer, size_t size, int flags, guest_addr address,
                  guest_addr size_address)
{
    struct plain_message plain;
    struct socket *socket;
    long error = socket_from_descriptor(fd, &socket);

    if (error)
        return error;

    long count = exchange(socket, wrap_buffer(&plain, buffer, size, flags), socket_receive);
    if (count >= 0 && address)
        error = socket_address_write(&plain.message.address, address, size_address);
    return error ? error : count;
}

static long read_header(guest_addr header, int flags, struct full_message *full)
{
    full->message = (struct message){.data = &full->data, .flags = flags, .control = full->control};
    if (!guest_read(header, &full->header, sizeof full->header))
        return -EFAULT;
    if (full->header.msg_name && (int)full->header.msg_namelen < 0)
        return -EINVAL;
    if (full->header.msg_iovlen > IOV_MAX)
        return -EMSGSIZE;
    return transfer_from_vector(&full->data, full->parts, (guest_addr)full->header.msg_iov,
                                full->header.msg_iovlen);
}

static long read_control(struct full_message *full)
{
    struct message *message = &full->message;

    message->control_size = full->header.msg_controllen;
    if (message->control_size > sizeof full->control)
        return -ENOBUFS;
    if (!guest_read((guest_addr)full->header.msg_control, full->control, message->control_size))
        return -EFAULT;
    for (struct cmsghdr *header = NULL; (header = message_next_control(message, header));)
        if (header->cmsg_len < sizeof *header ||
            header->cmsg_len > message->control_size - ((char *)header - full->control))
            return -EINVAL;
    return 0;
}

static long send_message(struct socket *socket, guest_addr header, int flags, bool *is_whole)
{
    struct full_message full;
    long result;

    if ((result = read_header(header, flags, &full)) || (result = read_control(&full)))
        return result;
    result = send_to(socket, &full.message, (guest_addr)full.header.msg_name,
                     MIN(full.header.msg_namelen, sizeof(struct sockaddr_storage)));
    *is_whole = full.data.done == full.data.size;
    return result;
}

static long receive_message(struct socket *socket, guest_addr header, int flags)
{
    struct full_message full;
    struct message *message = &full.message;
    long error = read_header(header, flags, &full);

    if (error)
        return error;
    if (full.header.msg_control)
        message->control_capacity = MIN(full.header.msg_controllen, sizeof full.control);
    message->result_flags = flags & MSG_CMSG_CLOEXEC;

    long count = exchange(socket, message, socket_receive);
    if (count < 0)
        return count;
    if (full.header.msg_name &&
        (error = socket_address_write(&message->address, (guest_addr)full.header.msg_name,
                                      FIELD(header, msg_namelen))))
        return error;
    if (!guest_write((guest_addr)full.header.msg_control, full.control, message->control_size) ||
        !guest_write(FIELD(header, msg_controllen), &message->control_size, sizeof(size_t)) ||
        channel_put_int(FIELD(header, msg_flags), message->result_flags))
        return -EFAULT;
    return count;
}

long sys_sendmsg(int fd, guest_addr header, int flags)
{
    struct socket *socket;
    bool is_whole;
    long error = socket_from_descriptor(fd, &socket);

    return error ? error : send_message(socket, header, flags, &is_whole);
}

long sys_recvmsg(int fd, guest_addr header, int flags)
{
    struct socket *socket;
    long error = socket_from_descriptor(fd, &socket);

    return error ? error : receive_message(socket, header, flags);
}

static long record_size(guest_addr entry, long size)
{
    return size < 0 ? size : channel_put_int(entry + offsetof(struct mmsghdr, msg_len), size);
}

long sys_sendmmsg(int fd, guest_addr entries, unsigned count, int flags)
{
    struct socket *socket;
    bool is_whole = true;
    size_t sent = 0;
    long error = socket_from_descriptor(fd, &socket);

    if (error)
        return error;
    file_hold(&socket->file);
    for (; sent < MIN(count, IOV_MAX) && is_whole; sent++, entries += sizeof(struct mmsghdr))
        if ((error = record_size(entries, send_message(socket, entries, flags, &is_whole))))
            break;
    file_release(&socket->file);
    return count_or_error(sent, error);
}

/* As in Linux, the timeout is looked at only after each message. */
long sys_recvmmsg(int fd, guest_addr entries, unsigned count, int flags, guest_addr timeout)
{
    int64_t deadline_ns;
    struct socket *socket;
    size_t received = 0;
    long error;

    if ((error = time_relative_deadline(timeout, &deadline_ns)) ||
        (error = socket_from_descriptor(fd, &socket)))
        return error;
    file_hold(&socket->file);
    for (; received < count; entries += sizeof(struct mmsghdr)) {
        if ((error =
                 record_size(entries, receive_message(socket, entries, flags & ~MSG_WAITFORONE))))
            break;
        received++;
        if (flags & MSG_WAITFORONE)
            flags |= MSG_DONTWAIT;
        if (deadline_ns <= clock_monotonic_ns())
            break;
    }
    /* The next call reports it. */
    if (received && error && error != -EAGAIN && error != -EINTR && error != -ERESTARTSYS)
        socket->error = -error;
    file_release(&socket->file);
    if (received && time_write_left(timeout, deadline_ns))
        return -EFAULT;
    return count_or_error(received, error);
}
