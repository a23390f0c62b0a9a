/* Bad pointers in the calls on sockets, and those that wait for descriptors. */
// flags: -O0 -g0
#include <net/if.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "pointers.h"

#ifndef SYS_epoll_pwait2
#define SYS_epoll_pwait2 441
#endif

#define ADDRESS_BYTES sizeof(struct sockaddr_in)
#define ADDRESS_ROOM IN_OUT(socklen_t, ADDRESS_BYTES)
#define NO_TIME OPTIONAL_IN(struct timespec, {0})
#define NO_SIGNALS OPTIONAL_IN(long, 0)
#define NO_DESCRIPTORS OPTIONAL_IN_OUT(long, 0)

struct rights {
    size_t size;
    int level, type, fds[2];
};

static const struct rights rights = {sizeof rights, SOL_SOCKET, SCM_RIGHTS, {0, 0}};

static struct sockaddr_in any_port(void)
{
    return (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static struct sockaddr_in address_of(int fd)
{
    struct sockaddr_in address;

    EXPECT(getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0);
    return address;
}

static int bound(int type)
{
    struct sockaddr_in address = any_port();
    int fd = socket(AF_INET, type, 0);

    EXPECT(bind(fd, (struct sockaddr *)&address, sizeof address) == 0);
    return fd;
}

static int connected_to(int other, int type)
{
    struct sockaddr_in address = address_of(other);
    int fd = socket(AF_INET, type, 0);

    EXPECT(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
    EXPECT(write(fd, "12345678", 8) == 8);
    return fd;
}

static int listener_with_client(void)
{
    int fd = bound(SOCK_STREAM);

    EXPECT(listen(fd, 1) == 0);
    connected_to(fd, SOCK_STREAM);
    return fd;
}

/* These are connected, and have 8 bytes to read. */
static int tcp(void)
{
    return accept(listener_with_client(), NULL, NULL);
}

static int udp(void)
{
    int fd = bound(SOCK_DGRAM);
    struct sockaddr_in peer = address_of(connected_to(fd, SOCK_DGRAM));

    EXPECT(connect(fd, (struct sockaddr *)&peer, sizeof peer) == 0);
    return fd;
}

static int local(int type)
{
    int ends[2];

    EXPECT(socketpair(AF_UNIX, type, 0, ends) == 0 && write(ends[1], "12345678", 8) == 8);
    return ends[0];
}

static int local_stream(void)
{
    return local(SOCK_STREAM);
}

static int local_datagrams(void)
{
    return local(SOCK_DGRAM);
}

static int ready_epoll(void)
{
    int fd = epoll_create1(0);

    EXPECT(epoll_ctl(fd, EPOLL_CTL_ADD, eventfd(1, 0), &(struct epoll_event){EPOLLIN, {0}}) == 0);
    return fd;
}

static void names(void)
{
    CALL(socketpair, AF_UNIX, SOCK_STREAM, 0, OUT(int[2]));
    CALL(bind, socket(AF_INET, SOCK_STREAM, 0), IN(struct sockaddr_in, any_port()), ADDRESS_BYTES);
    CALL(connect, socket(AF_INET, SOCK_DGRAM, 0),
         IN(struct sockaddr_in, address_of(bound(SOCK_DGRAM))), ADDRESS_BYTES);
    CALL(accept, listener_with_client(), OPTIONAL_OUT(struct sockaddr_in), ADDRESS_ROOM);
    CALL(accept4, listener_with_client(), OPTIONAL_OUT(struct sockaddr_in), ADDRESS_ROOM, 0);
    CALL(getsockname, udp(), OUT(struct sockaddr_in), ADDRESS_ROOM);
    CALL(getpeername, udp(), OUT(struct sockaddr_in), ADDRESS_ROOM);
    CALL(getsockopt, udp(), SOL_SOCKET, SO_TYPE, OUT(int), IN_OUT(socklen_t, sizeof(int)));
    CALL(setsockopt, udp(), SOL_SOCKET, SO_REUSEADDR, IN(int, 1), sizeof(int));
    CALL(ioctl, udp(), FIONREAD, OUT(int));
    CALL(ioctl, udp(), SIOCGIFINDEX, IN_OUT(struct ifreq, {.ifr_name = "lo"}));
    CALL(ioctl, udp(), SIOCGIFCONF,
         IN_OUT(struct ifconf, {sizeof(struct ifreq), {OPTIONAL_OUT(struct ifreq)}}));
}

static void data(int (*open_socket)(void))
{
    CALL(sendto, open_socket(), DATA_IN(8), 8, 0, NULL, 0);
    CALL(recvfrom, open_socket(), DATA_OUT(8), 8, 0, NULL, NULL);
    CALL(sendmsg, open_socket(), IN(struct msghdr, {.msg_iov = VECTOR_IN(8), .msg_iovlen = 1}), 0);
    CALL(recvmsg, open_socket(), IN_OUT(struct msghdr, {.msg_iov = VECTOR_OUT(8), .msg_iovlen = 1}),
         0);
}

static void messages(void)
{
    struct iovec part = {pages.writable + PAGE / 2, 8};

    CALL(sendto, udp(), part.iov_base, 8, 0,
         OPTIONAL_IN(struct sockaddr_in, address_of(bound(SOCK_DGRAM))), ADDRESS_BYTES);
    CALL(recvfrom, udp(), part.iov_base, 8, 0, OPTIONAL_OUT(struct sockaddr_in), ADDRESS_ROOM);
    CALL(sendmsg, udp(),
         &(struct msghdr){OPTIONAL_IN(struct sockaddr_in, address_of(bound(SOCK_DGRAM))),
                          ADDRESS_BYTES, &part, 1, NULL, 0, 0},
         0);
    CALL(sendmsg, local_stream(),
         &(struct msghdr){NULL, 0, &part, 1, IN(struct rights, rights), sizeof rights, 0}, 0);
    CALL(recvmsg, udp(),
         &(struct msghdr){OPTIONAL_OUT(struct sockaddr_in), ADDRESS_BYTES, &part, 1, NULL, 0, 0},
         0);
    CALL(sendmmsg, udp(),
         VALUE(IS_WRITTEN | MAY_BE_CUT, struct mmsghdr,
               {{.msg_iov = VECTOR_IN(8), .msg_iovlen = 1}, 0}),
         1, 0);
    CALL(recvmmsg, udp(),
         VALUE(IS_WRITTEN | MAY_BE_CUT, struct mmsghdr,
               {{.msg_iov = VECTOR_OUT(8), .msg_iovlen = 1}, 0}),
         1, 0, OPTIONAL_IN_OUT(struct timespec, {1, 0}));
}

/* The time left is stored if it can be, so a read-only timeout is no error. */
static void waiting(void)
{
    CALL(poll, IN_OUT(struct pollfd, {eventfd(1, 0), POLLIN, 0}), 1, 0);
    CALL(ppoll, IN_OUT(struct pollfd, {eventfd(1, 0), POLLIN, 0}), 1, NO_TIME, NO_SIGNALS, 8);
    CALL(select, 8, NO_DESCRIPTORS, NO_DESCRIPTORS, NO_DESCRIPTORS, &(struct timeval){0});
    CALL(select, eventfd(1, 0) + 1, &(long){1 << FIRST_TRIAL_FD}, NULL, NULL,
         OPTIONAL_IN(struct timeval, {0}));
    CALL(pselect6, eventfd(1, 0) + 1, &(long){1 << FIRST_TRIAL_FD}, NO_DESCRIPTORS, NO_DESCRIPTORS,
         NO_TIME, OPTIONAL_IN(long, (long)NO_SIGNALS, 8));
    CALL(epoll_ctl, epoll_create1(0), EPOLL_CTL_ADD, eventfd(0, 0), IN(struct epoll_event, {0}));
    CALL(epoll_wait, ready_epoll(), OUT(struct epoll_event), 1, 0);
    CALL(epoll_pwait, ready_epoll(), OUT(struct epoll_event), 1, 0, NO_SIGNALS, 8);
    CALL(epoll_pwait2, ready_epoll(), OUT(struct epoll_event), 1, NO_TIME, NO_SIGNALS, 8);
}

int main(void)
{
    prepare_pages();
    names();
    data(tcp);
    data(udp);
    data(local_stream);
    data(local_datagrams);
    messages();
    waiting();
    return failures > 0;
}
