/* Data over TCP: flags, flow control, and the ways in which a connection ends. */
#include <sys/epoll.h>

#include "channels.h"

static char buffer[1 << 16];

static void flags(void)
{
    struct timeval timeout = {0, 10000};
    int ends[2];
    pid_t child;

    tcp_pair(ends);
    IN_CHILD(child)
        EXPECT(sends(ends[0], "abc") && usleep(1000) == 0 && sends(ends[0], "defgh"));
    EXPECT(recv(ends[1], buffer, 4, MSG_WAITALL) == 4);
    EXPECT(recv(ends[1], buffer, 2, MSG_PEEK) == 2 && unread_bytes(ends[1]) == 4);
    EXPECT(recv(ends[1], NULL, 1, MSG_TRUNC) == 1 && receives(ends[1], "fgh"));
    EXPECT_ERROR(recv(ends[1], buffer, 1, MSG_DONTWAIT), EAGAIN);
    EXPECT(setsockopt(ends[1], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    EXPECT_ERROR(read(ends[1], buffer, 1), EAGAIN);
    expect_success(child);
}

static void urgent_data(void)
{
    int ends[2];

    tcp_pair(ends);
    EXPECT(send(ends[0], "ab!", 3, MSG_OOB) == 3 && sends(ends[0], "cd"));
    await_event(ends[1], POLLPRI);
    EXPECT(sockatmark(ends[1]) == 0 && receives(ends[1], "ab") && sockatmark(ends[1]) == 1);
    EXPECT(recv(ends[1], buffer, 9, MSG_OOB) == 1 && buffer[0] == '!');
    EXPECT_ERROR(recv(ends[1], buffer, 9, MSG_OOB), EINVAL);
    EXPECT(receives(ends[1], "cd"));
}

static void orderly_end(void)
{
    int ends[2];

    tcp_pair(ends);
    EXPECT(sends(ends[0], "ask") && shutdown(ends[0], SHUT_WR) == 0);
    await_event(ends[1], POLLRDHUP);
    EXPECT(events_now(ends[1]) == (POLLIN | POLLOUT | POLLRDHUP));
    EXPECT(receives(ends[1], "ask") && receives(ends[1], ""));
    EXPECT(sends(ends[1], "answer") && close(ends[1]) == 0);
    await_event(ends[0], POLLHUP);
    EXPECT(receives(ends[0], "answer") && receives(ends[0], ""));
}

static void resets(void)
{
    int ends[2];

    hold_signal(SIGPIPE);
    tcp_pair(ends);
    EXPECT(close(ends[1]) == 0 && receives(ends[0], "") && sends(ends[0], "too late"));
    await_event(ends[0], POLLERR);
    EXPECT_ERROR(write(ends[0], "x", 1), EPIPE);
    EXPECT(signal_arrived(SIGPIPE, 0, NULL));

    tcp_pair(ends);
    EXPECT(sends(ends[0], "unread") && sends(ends[1], "kept"));
    await_event(ends[1], POLLIN);
    close(ends[1]);
    await_event(ends[0], POLLERR);
    EXPECT(receives(ends[0], "kept"));
    EXPECT_ERROR(read(ends[0], buffer, 1), ECONNRESET);
    EXPECT(receives(ends[0], ""));

    tcp_pair(ends);
    EXPECT(setsockopt(ends[1], SOL_SOCKET, SO_LINGER, &(struct linger){1, 0},
                      sizeof(struct linger)) == 0);
    close(ends[1]);
    await_event(ends[0], POLLERR);
    EXPECT_ERROR(write(ends[0], "x", 1), ECONNRESET);
}

static void flow_control(void)
{
    enum {
        TOTAL_BYTES = 12 << 20
    };
    struct epoll_event event = {.events = EPOLLOUT | EPOLLET};
    int ends[2], epoll = epoll_create1(0);
    pid_t child;

    tcp_pair(ends);
    IN_CHILD(child) {
        usleep(10000);
        for (ssize_t total = 0, count; total < TOTAL_BYTES; total += count) {
            EXPECT((count = read(ends[1], buffer, 50000)) > 0);
            EXPECT(buffer[0] == (char)total && buffer[count - 1] == (char)(total + count - 1));
        }
    }
    for (size_t i = 0; i < sizeof buffer; i++)
        buffer[i] = i;
    EXPECT(epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &event) == 0);
    for (ssize_t total = 0; total < TOTAL_BYTES;) {
        size_t size = TOTAL_BYTES - total < 60001 ? TOTAL_BYTES - total : 60001;
        ssize_t count = send(ends[0], buffer + total % 256, size, MSG_DONTWAIT);

        if (count < 0)
            EXPECT(errno == EAGAIN && epoll_wait(epoll, &event, 1, PATIENCE_MS) == 1);
        else
            total += count;
    }
    expect_success(child);
}

int main(void)
{
    flags();
    urgent_data();
    orderly_end();
    resets();
    flow_control();
    return 0;
}
