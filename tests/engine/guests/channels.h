/* For guests that use pipes and sockets. Every address is one that the test itself has bound. */
#pragma once

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "guest.h"

#define PATIENCE_MS 60000

/* Runs the block in a child, which exits with 0 at its end. */
#define IN_CHILD(child) for ((child) = fork(); (child) == 0; _exit(0))

struct address {
    socklen_t size;
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
};

static inline void expect_success(pid_t child)
{
    int status;

    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static inline int events_now(int fd)
{
    struct pollfd entry = {fd, POLLIN | POLLOUT | POLLPRI | POLLRDHUP, 0};

    EXPECT(poll(&entry, 1, 0) >= 0);
    return entry.revents;
}

/* A loaded host may take a while to deliver even over loopback. */
static inline void await_event(int fd, short event)
{
    for (int waited_ms = 0; !(events_now(fd) & event); waited_ms++) {
        EXPECT(waited_ms < PATIENCE_MS);
        usleep(1000);
    }
}

static inline bool sends(int fd, const char *text)
{
    return write(fd, text, strlen(text)) == (ssize_t)strlen(text);
}

/* One read gives exactly `text`. */
static inline bool receives(int fd, const char *text)
{
    char buffer[256];
    ssize_t size = read(fd, buffer, sizeof buffer);

    return size == (ssize_t)strlen(text) && memcmp(buffer, text, size) == 0;
}

static inline int unread_bytes(int fd)
{
    int count;

    EXPECT(ioctl(fd, FIONREAD, &count) == 0);
    return count;
}

static inline int get_option(int fd, int level, int name)
{
    int value;

    EXPECT(getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}) == 0);
    return value;
}

static inline void set_option(int fd, int level, int name, int value)
{
    EXPECT(setsockopt(fd, level, name, &value, sizeof value) == 0);
}

static inline struct address name_of(int fd)
{
    struct address name = {.size = sizeof name.storage};

    EXPECT(getsockname(fd, &name.any, &name.size) == 0);
    return name;
}

static inline bool same_address(struct address one, struct address other)
{
    return one.size == other.size && memcmp(&one.storage, &other.storage, one.size) == 0;
}

static inline int bind_to(int fd, struct address address)
{
    return bind(fd, &address.any, address.size);
}

static inline int connect_to(int fd, struct address address)
{
    return connect(fd, &address.any, address.size);
}

/* With any free port. */
static inline struct address loopback(int family)
{
    if (family == AF_INET6)
        return (struct address){sizeof(struct sockaddr_in6),
                                .v6 = {AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT}};
    return (struct address){sizeof(struct sockaddr_in),
                            .v4 = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}}};
}

static inline int bound_socket(int family, int type)
{
    int fd = socket(family, type, 0);

    EXPECT(bind_to(fd, loopback(family)) == 0);
    return fd;
}

static inline int tcp_listener(int family, int backlog)
{
    int fd = bound_socket(family, SOCK_STREAM);

    EXPECT(listen(fd, backlog) == 0);
    return fd;
}

static inline void tcp_pair(int ends[2])
{
    int listener = tcp_listener(AF_INET, 1);

    ends[0] = socket(AF_INET, SOCK_STREAM, 0);
    EXPECT(connect_to(ends[0], name_of(listener)) == 0);
    EXPECT((ends[1] = accept(listener, NULL, NULL)) >= 0);
    close(listener);
}

/* Blocks the signal, so that `signal_arrived` can take it. */
static inline void hold_signal(int number)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    EXPECT(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
}

static inline bool signal_arrived(int number, int within_ms, siginfo_t *info)
{
    struct timespec timeout = {within_ms / 1000, within_ms % 1000 * 1000000L};
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, number);
    return sigtimedwait(&set, info, &timeout) == number;
}
