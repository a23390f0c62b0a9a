/* Unix sockets: names, the three types, and how they fill up and end. */
#include <stddef.h>
#include <sys/stat.h>

#include "channels.h"

static char buffer[1 << 16];

static struct address path(const char *name)
{
    struct address address = {offsetof(struct sockaddr_un, sun_path) + strlen(name) + 1,
                              .local = {AF_UNIX, ""}};

    memcpy(address.local.sun_path, name, strlen(name));
    return address;
}

static void paths(void)
{
    int listener = socket(AF_UNIX, SOCK_STREAM, 0), client = socket(AF_UNIX, SOCK_STREAM, 0);
    struct stat status;

    EXPECT_ERROR(connect_to(client, path("server")), ENOENT);
    EXPECT(bind_to(listener, path("server")) == 0 &&
           same_address(name_of(listener), path("server")));
    EXPECT(stat("server", &status) == 0 && S_ISSOCK(status.st_mode));
    EXPECT_ERROR(bind_to(client, path("server")), EADDRINUSE);
    EXPECT_ERROR(connect_to(client, path("server")), ECONNREFUSED);
    EXPECT(listen(listener, 0) == 0 && rename("server", "moved") == 0);
    EXPECT_ERROR(connect_to(socket(AF_UNIX, SOCK_DGRAM, 0), path("moved")), EPROTOTYPE);
    EXPECT(connect_to(client, path("moved")) == 0 && sends(client, "early"));
    EXPECT_ERROR(connect_to(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0), path("moved")),
                 EAGAIN);
    EXPECT(receives(accept(listener, NULL, NULL), "early") && close(listener) == 0);
    EXPECT_ERROR(connect_to(socket(AF_UNIX, SOCK_STREAM, 0), path("moved")), ECONNREFUSED);
}

static void datagrams_by_abstract_name(void)
{
    struct address automatic = {sizeof(sa_family_t), .local = {AF_UNIX, ""}};
    struct address from = {.size = sizeof from.storage};
    int one = socket(AF_UNIX, SOCK_DGRAM, 0), other = socket(AF_UNIX, SOCK_DGRAM, 0);

    EXPECT(bind_to(one, automatic) == 0 && name_of(one).size == 8);
    EXPECT_ERROR(bind_to(other, name_of(one)), EADDRINUSE);
    EXPECT_ERROR(write(other, "x", 1), ENOTCONN);
    EXPECT(bind_to(other, automatic) == 0 && connect_to(other, name_of(one)) == 0);
    EXPECT(sends(other, "first") && sends(other, "second") && unread_bytes(one) == 5);
    EXPECT(recvfrom(one, buffer, 1, MSG_TRUNC, &from.any, &from.size) == 5);
    EXPECT(same_address(from, name_of(other)) && receives(one, "second") && close(one) == 0);
    EXPECT_ERROR(write(other, "x", 1), ECONNREFUSED);
}

static void ends(int type)
{
    int pair[2];

    EXPECT(socketpair(AF_UNIX, type, 0, pair) == 0 && sends(pair[0], "a") && sends(pair[0], "b"));
    EXPECT(shutdown(pair[0], SHUT_WR) == 0 &&
           events_now(pair[1]) == (POLLIN | POLLOUT | POLLRDHUP));
    EXPECT(type == SOCK_STREAM ? receives(pair[1], "ab")
                               : receives(pair[1], "a") && receives(pair[1], "b"));
    EXPECT(receives(pair[1], "") && sends(pair[1], "unread") && close(pair[0]) == 0);
    EXPECT(events_now(pair[1]) == (POLLIN | POLLOUT | POLLRDHUP | POLLHUP | POLLERR));
    EXPECT_ERROR(read(pair[1], buffer, 1), ECONNRESET);
    EXPECT_ERROR(send(pair[1], "x", 1, MSG_NOSIGNAL), EPIPE);
}

static void filling(void)
{
    int pair[2], queued = 0;
    pid_t child;

    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    while (send(pair[0], "x", 1, MSG_DONTWAIT) == 1)
        queued++;
    EXPECT(errno == EAGAIN && events_now(pair[0]) == 0 && (queued == 278 || !under_steady()));
    IN_CHILD(child)
        for (int i = 0; i < 20; i++)
            EXPECT(write(pair[0], buffer, sizeof buffer) == sizeof buffer);
    EXPECT(recv(pair[1], buffer, queued, MSG_WAITALL) == queued);
    for (int i = 0; i < 20; i++)
        EXPECT(recv(pair[1], buffer, sizeof buffer, MSG_WAITALL) == sizeof buffer);
    expect_success(child);
}

int main(void)
{
    paths();
    datagrams_by_abstract_name();
    ends(SOCK_STREAM);
    ends(SOCK_SEQPACKET);
    filling();
    return 0;
}
