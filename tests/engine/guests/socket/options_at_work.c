/* Options that change when data arrives, or whether a call fails. */
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include "guest.h"

static struct sockaddr_in place;
static char data[32 << 20];
static int client, server;

static int bound_socket(int type)
{
    int fd = socket(AF_INET, type, 0);
    socklen_t size = sizeof place;

    place = (struct sockaddr_in){.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    EXPECT(bind(fd, (void *)&place, size) == 0 && getsockname(fd, (void *)&place, &size) == 0);
    return fd;
}

static void set_option(int fd, int level, int name, int value)
{
    EXPECT(setsockopt(fd, level, name, &value, sizeof value) == 0);
}

static bool is_ready(int fd, short events, int timeout_ms)
{
    return poll(&(struct pollfd){fd, events, 0}, 1, timeout_ms) == 1;
}

static void connect_to(int listener)
{
    EXPECT(listen(listener, 1) == 0);
    EXPECT(connect(client = socket(AF_INET, SOCK_STREAM, 0), (void *)&place, sizeof place) == 0);
}

static void connect_pair(void)
{
    int listener = bound_socket(SOCK_STREAM);

    connect_to(listener);
    EXPECT((server = accept(listener, NULL, NULL)) >= 0);
}

static void defer_accept(void)
{
    int listener = bound_socket(SOCK_STREAM);

    set_option(listener, SOL_TCP, TCP_DEFER_ACCEPT, 30);
    connect_to(listener);
    EXPECT(!is_ready(listener, POLLIN, 10));
    EXPECT(write(client, "x", 1) == 1 && is_ready(listener, POLLIN, -1));
}

static void cork(void)
{
    connect_pair();
    set_option(client, SOL_TCP, TCP_CORK, 1);
    /* Linux lets it go after 200 ms, which a busy host may take to get here. */
    EXPECT(write(client, "x", 1) == 1 && (!under_steady() || !is_ready(server, POLLIN, 100)));
    EXPECT(is_ready(server, POLLIN, -1));
}

static void limit_unsent_data(void)
{
    int writes = 0;

    connect_pair();
    set_option(client, SOL_TCP, TCP_NOTSENT_LOWAT, 16384);
    while (send(client, data, 16384, MSG_DONTWAIT) > 0)
        writes++;
    EXPECT(writes < 60);
}

static void give_up_on_a_peer(void)
{
    connect_pair();
    set_option(client, SOL_TCP, TCP_USER_TIMEOUT, 1);
    while (send(client, data, 65536, MSG_NOSIGNAL) > 0)
        continue;
    EXPECT(errno == ETIMEDOUT || errno == EPIPE);
    connect_pair();
    close(server);
    EXPECT(is_ready(client, POLLIN, -1) &&
           send(client, data, sizeof data, MSG_NOSIGNAL) < (long)sizeof data);
}

static void drain_errors(void)
{
    char control[256];
    struct msghdr message = {.msg_iov = &(struct iovec){data, 99},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    close(bound_socket(SOCK_DGRAM));
    set_option(fd, SOL_IP, IP_RECVERR, 1);
    EXPECT(sendto(fd, "x", 1, 0, (void *)&place, sizeof place) == 1 && is_ready(fd, 0, -1));
    EXPECT(recvmsg(fd, &message, MSG_ERRQUEUE) == 1 && !is_ready(fd, 0, 0));
}

int main(void)
{
    defer_accept();
    cork();
    limit_unsent_data();
    give_up_on_a_peer();
    drain_errors();
}
