/* Sockets. A protocol embeds `struct socket` in its own struct. Delivery is instant and loses
 * nothing: a send puts its data straight into the receiver's queue. Addresses, options and control
 * messages are in the engine's memory by the time they get here. */
#pragma once

#include <linux/netlink.h>
#include <netinet/in.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "engine/io/channel.h"
#include "engine/io/packets.h"
#include "engine/net/options.h"

/* The deadline of a call that may not block. */
#define NO_WAIT 0

struct socket_address {
    socklen_t size; /* 0 for none */
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_nl netlink;
        struct sockaddr_storage storage;
    };
    /* What a Unix socket's path leads to: the caller looks it up. */
    long lookup_error;
    uint64_t device, inode;
};

/* One send or receive. */
struct message {
    struct transfer *data;
    int flags, result_flags;
    struct socket_address address;
    char *control; /* well formed, when sending */
    size_t control_size, control_capacity;
    int64_t deadline_ns;
};

enum {
    SHUT_RECEIVING = 1,
    SHUT_SENDING = 2,
    SHUT_BOTH = SHUT_RECEIVING | SHUT_SENDING,
};

struct socket {
    struct file file;
    const struct protocol *protocol;
    int family, type, protocol_number;
    struct list_node in_run;
    uid_t uid;
    int error; /* positive; reported once */
    unsigned shut;
    bool listening;
    struct packet_queue received;
    struct socket_options options;
    struct host_socket *host; /* with --net host */
};

/* Null `listen`, `accept` and `shutdown` give EOPNOTSUPP. The option and ioctl operations may be
 * null, and give NOT_MINE for what all sockets have in common. */
#define NOT_MINE (-4095)

struct protocol {
    long (*bind)(struct socket *socket, const struct socket_address *address);
    long (*connect)(struct socket *socket, const struct socket_address *address);
    long (*listen)(struct socket *socket, int backlog);
    long (*accept)(struct socket *socket, struct socket **accepted);
    long (*name)(struct socket *socket, bool of_peer, struct socket_address *address);
    long (*send)(struct socket *socket, struct message *message);
    long (*receive)(struct socket *socket, struct message *message);
    long (*shutdown)(struct socket *socket, unsigned directions);
    uint32_t (*poll)(struct socket *socket);
    long (*ioctl)(struct socket *socket, uint32_t request, guest_addr argument);
    long (*get_option)(struct socket *socket, struct option_call *call);
    long (*set_option)(struct socket *socket, const struct option_call *call);
    void (*destroy)(struct socket *socket);
};

/* For the system calls. */
long socket_create(int family, int type, int protocol_number, struct socket **created);
struct socket *socket_from_file(struct file *file); /* null for any other kind */
long socket_send(struct socket *socket, struct message *message);
long socket_receive(struct socket *socket, struct message *message);

/* For /proc: every open socket by `in_run`, oldest first. */
const struct list *socket_list(void);

/* For protocols. */
void socket_init(struct socket *socket, const struct protocol *protocol, int family, int type,
                 int protocol_number);
long socket_take_error(struct socket *socket);
void socket_wake(struct socket *socket, uint32_t events);

/* For a call that starts now. `timeout_ns` is one of the socket's options. */
int64_t socket_deadline(const struct socket *socket, int64_t timeout_ns);

/* These give 0, -EAGAIN once the deadline has come, or what a signal calls for. */
long socket_wait(struct wait_queue *queue, uint32_t events, int64_t deadline_ns, const char *what);
long socket_wait_turn(struct wait_queue *queue, int64_t deadline_ns, const char *what);
long socket_wait_for_room(struct socket *socket, int64_t deadline_ns);

/* The poll bits that follow from `error` and `shut`. */
uint32_t socket_common_events(const struct socket *socket);

/* How many bytes a read from a stream waits for. */
size_t socket_wanted_bytes(const struct socket *socket, const struct message *message);

/* Waits for the first datagram. Gives 0 with a null packet at the end of input. */
long socket_await_datagram(struct socket *socket, const struct message *message,
                           struct packet **packet);

/* Copies a datagram, and returns what the call should. */
long message_put_datagram(struct message *message, const struct packet *packet);

/* The memory that Linux charges to a socket's buffer for a packet. */
size_t socket_charge_for(size_t size);

/* Appends a control message, or as much as fits with MSG_CTRUNC. */
void message_add_control(struct message *message, int level, int type, const void *data,
                         size_t size);
void message_add_timestamp(struct message *message, const struct socket *socket, int64_t time_ns);

/* The control message after `previous`, or the first if that is null; null at the end. */
struct cmsghdr *message_next_control(const struct message *message, const struct cmsghdr *previous);
