/* Files inside unread messages: how many there may be, and closing a long chain of them. */
#include <sys/resource.h>

#include "channels.h"

enum {
    CHAIN_LENGTH = 4000,
    SMALL_LIMIT = 20,
    NOBODY = 65534,
};

static long send_file(int through, int fd)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof fd)] = {0};
    struct msghdr message = {.msg_control = control, .msg_controllen = sizeof control};

    *CMSG_FIRSTHDR(&message) = (struct cmsghdr){CMSG_LEN(sizeof fd), SOL_SOCKET, SCM_RIGHTS};
    memcpy(CMSG_DATA(CMSG_FIRSTHDR(&message)), &fd, sizeof fd);
    return sendmsg(through, &message, MSG_DONTWAIT);
}

/* Each socket is open only inside the next one, and the first holds a pipe. */
static void close_a_chain(void)
{
    int ends[2], pair[2];

    EXPECT(pipe(ends) == 0);
    int last = ends[1];
    for (int i = 0; i < (under_steady() ? CHAIN_LENGTH : SMALL_LIMIT); i++) {
        EXPECT(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0 && send_file(pair[0], last) == 0);
        EXPECT(close(last) == 0 && close(pair[0]) == 0);
        last = pair[1];
    }
    EXPECT(events_now(ends[0]) == 0 && close(last) == 0);
    await_event(ends[0], POLLHUP);
}

static void pass_the_limit(void)
{
    int pair[2], sent = 0;

    EXPECT(getuid() != 0 || setuid(NOBODY) == 0); /* root has no limit */
    EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){SMALL_LIMIT, SMALL_LIMIT}) == 0);
    EXPECT(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair) == 0);
    while (send_file(pair[0], STDIN_FILENO) == 0)
        sent++;
    /* Natively, the user's other processes count too. */
    EXPECT(errno == ETOOMANYREFS && (sent == SMALL_LIMIT + 1 || !under_steady()));
    EXPECT(sends(pair[0], "no file"));
}

int main(void)
{
    close_a_chain();
    pass_the_limit();
    return 0;
}
