/* Descriptors and credentials over a Unix socket. */
#include "channels.h"

static struct cmsghdr control[8];
static char text[16];
static struct iovec part = {text, sizeof text};
static struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1, .msg_control = control};

static long send_descriptors(int fd, const int *sent, size_t count)
{
    struct msghdr sending = message;

    sending.msg_iov = &(struct iovec){"f", 1};
    sending.msg_controllen = CMSG_SPACE(count * sizeof *sent);
    control[0] = (struct cmsghdr){CMSG_LEN(count * sizeof *sent), SOL_SOCKET, SCM_RIGHTS};
    memcpy(&control[1], sent, count * sizeof *sent);
    return sendmsg(fd, &sending, 0);
}

static long receive(int fd, size_t control_size, void *payload, size_t payload_size)
{
    message.msg_controllen = control_size;

    long size = recvmsg(fd, &message, MSG_CMSG_CLOEXEC);
    memcpy(payload, &control[1], payload_size);
    return size;
}

static void descriptors(int pair[2])
{
    int ends[2], received;
    pid_t child;

    EXPECT_ERROR(send_descriptors(pair[0], &(int){99}, 1), EBADF);
    IN_CHILD(child) {
        EXPECT(pipe(ends) == 0 && sends(ends[1], "passed") && sends(pair[0], "a"));
        EXPECT(send_descriptors(pair[0], ends, 2) == 1 && sends(pair[0], "z"));
    }
    expect_success(child);
    /* There is room for one, so the writing end is closed on the way. */
    EXPECT(receive(pair[1], CMSG_LEN(sizeof(int)), &received, sizeof received) == 2);
    EXPECT((message.msg_flags & MSG_CTRUNC) && fcntl(received, F_GETFD) == FD_CLOEXEC);
    EXPECT(receives(received, "passed") && receives(received, "") && receives(pair[1], "z"));
}

static void credentials(int pair[2])
{
    struct ucred ids;
    pid_t child;

    EXPECT(getsockopt(pair[0], SOL_SOCKET, SO_PEERCRED, &ids, &(socklen_t){sizeof ids}) == 0);
    EXPECT(ids.pid == getpid() && ids.uid == geteuid() && ids.gid == getegid());
    set_option(pair[1], SOL_SOCKET, SO_PASSCRED, 1);
    IN_CHILD(child)
        EXPECT(sends(pair[0], "child"));
    expect_success(child);
    EXPECT(sends(pair[0], "parent"));
    EXPECT(receive(pair[1], sizeof control, &ids, sizeof ids) == 5 && ids.pid == child);
    EXPECT(receive(pair[1], sizeof control, &ids, sizeof ids) == 6 && ids.pid == getpid());
}

int main(void)
{
    int pair[2], ends[2];

    EXPECT(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    descriptors(pair);
    credentials(pair);

    /* A descriptor in flight keeps its file open, until the socket closes. */
    EXPECT(pipe(ends) == 0 && send_descriptors(pair[0], &ends[1], 1) == 1 && close(ends[1]) == 0);
    EXPECT(events_now(ends[0]) == 0 && close(pair[1]) == 0 && receives(ends[0], ""));
    return 0;
}
