/* Binding, listening and connecting over loopback. */
#include <sys/resource.h>

#include "channels.h"

static int tcp_socket(int flags)
{
    return socket(AF_INET, SOCK_STREAM | flags, 0);
}

static void unconnected(void)
{
    int fd = tcp_socket(0);
    char byte;

    EXPECT(events_now(fd) == (POLLOUT | POLLHUP) && name_of(fd).v4.sin_port == 0);
    EXPECT_ERROR(read(fd, &byte, 1), ENOTCONN);
    EXPECT_ERROR(send(fd, "x", 1, MSG_NOSIGNAL), EPIPE);
    EXPECT_ERROR(accept(fd, NULL, NULL), EINVAL);
    EXPECT_ERROR(shutdown(fd, SHUT_WR), ENOTCONN);
    EXPECT_ERROR(syscall(SYS_bind, fd, 1, 16), EFAULT);
    EXPECT_ERROR(listen(STDIN_FILENO, 1), ENOTSOCK);
}

static void nonblocking(void)
{
    int listener = tcp_listener(AF_INET, 1), client = tcp_socket(SOCK_NONBLOCK);
    struct address peer = {.size = sizeof peer.storage};

    EXPECT_ERROR(connect_to(client, name_of(listener)), EINPROGRESS);
    await_event(client, POLLOUT);
    EXPECT(get_option(client, SOL_SOCKET, SO_ERROR) == 0);
    EXPECT(connect_to(client, name_of(listener)) == 0);
    EXPECT_ERROR(connect_to(client, name_of(listener)), EISCONN);

    int server = accept4(listener, &peer.any, &peer.size, SOCK_NONBLOCK);
    EXPECT(same_address(peer, name_of(client)) && same_address(name_of(server), name_of(listener)));
    EXPECT_ERROR(read(server, &peer, 1), EAGAIN);
}

static void refused(void)
{
    int deaf = bound_socket(AF_INET, SOCK_STREAM), client = tcp_socket(0);
    int impatient = tcp_socket(SOCK_NONBLOCK);

    EXPECT_ERROR(connect_to(client, name_of(deaf)), ECONNREFUSED);
    EXPECT_ERROR(connect_to(impatient, name_of(deaf)), EINPROGRESS);
    await_event(impatient, POLLERR);
    EXPECT(events_now(impatient) == (POLLIN | POLLOUT | POLLERR | POLLHUP | POLLRDHUP));
    EXPECT(get_option(impatient, SOL_SOCKET, SO_ERROR) == ECONNREFUSED);
    EXPECT(get_option(impatient, SOL_SOCKET, SO_ERROR) == 0);
    EXPECT(listen(deaf, 1) == 0 && connect_to(client, name_of(deaf)) == 0);

    /* A connection that was never accepted goes with the listener. */
    await_event(deaf, POLLIN);
    close(deaf);
    EXPECT_ERROR(read(client, &deaf, 1), ECONNRESET);
}

static void full_backlog(void)
{
    int listener = tcp_listener(AF_INET, 0), late = tcp_socket(SOCK_NONBLOCK);

    EXPECT(connect_to(tcp_socket(0), name_of(listener)) == 0);
    await_event(listener, POLLIN);
    EXPECT_ERROR(connect_to(late, name_of(listener)), EINPROGRESS);
    EXPECT_ERROR(connect_to(late, name_of(listener)), EALREADY);
    EXPECT(events_now(late) == 0 && accept(listener, NULL, NULL) >= 0);
    await_event(late, POLLOUT);
}

static int socket_with(int option)
{
    int fd = tcp_socket(SOCK_NONBLOCK);

    set_option(fd, SOL_SOCKET, option, 1);
    return fd;
}

static void shared_ports(void)
{
    int one = socket_with(SO_REUSEADDR), other = socket_with(SO_REUSEADDR);

    EXPECT(bind_to(one, loopback(AF_INET)) == 0 && bind_to(other, name_of(one)) == 0);
    EXPECT_ERROR(bind_to(one, loopback(AF_INET)), EINVAL);
    EXPECT_ERROR(bind_to(tcp_socket(0), name_of(one)), EADDRINUSE);
    EXPECT(listen(one, 1) == 0);
    EXPECT_ERROR(listen(other, 1), EADDRINUSE);

    one = socket_with(SO_REUSEPORT);
    other = socket_with(SO_REUSEPORT);
    EXPECT(bind_to(one, loopback(AF_INET)) == 0 && listen(one, 64) == 0);
    EXPECT(bind_to(other, name_of(one)) == 0 && listen(other, 64) == 0);
    for (int i = 0; i < 48; i++)
        EXPECT(connect_to(tcp_socket(0), name_of(one)) == 0);
    await_event(one, POLLIN);
    await_event(other, POLLIN);
}

static void no_descriptor_left(void)
{
    int listener = tcp_listener(AF_INET, 1), client = tcp_socket(0);

    EXPECT(connect_to(client, name_of(listener)) == 0);
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){client + 1, client + 1}) == 0);
    EXPECT_ERROR(accept(listener, NULL, NULL), EMFILE);
    EXPECT(close(STDIN_FILENO) == 0 && accept(listener, NULL, NULL) == STDIN_FILENO);
}

int main(void)
{
    unconnected();
    nonblocking();
    refused();
    full_backlog();
    shared_ports();
    no_descriptor_left();
    return 0;
}
