/* poll and select: odd descriptors, timeouts, and signal masks. */
#include <sys/epoll.h>
#include <sys/select.h>
#include <time.h>

#include "channels.h"

static volatile sig_atomic_t handled;

static void count_signal(int number)
{
    handled += number == SIGUSR1;
}

static void odd_descriptors(int ends[2])
{
    int file = open("file", O_RDWR | O_CREAT, 0600);
    struct pollfd entries[] = {{-1, POLLIN, 1},      {50, POLLIN, 0},       {file, POLLIN, 0},
                               {ends[0], POLLIN, 1}, {ends[1], POLLOUT, 0}, {ends[1], 0, 0}};
    fd_set reading, writing;

    EXPECT(poll(entries, 6, -1) == 3);
    EXPECT(entries[0].revents == 0 && entries[1].revents == POLLNVAL && entries[3].revents == 0);
    EXPECT_ERROR(syscall(SYS_poll, 1, 1, 0), EFAULT);

    FD_ZERO(&reading);
    FD_SET(file, &reading);
    FD_SET(ends[0], &reading);
    FD_SET(ends[1], &reading);
    writing = reading;
    EXPECT(select(FD_SETSIZE, &reading, &writing, NULL, NULL) == 3);
    EXPECT(!FD_ISSET(ends[0], &reading) && FD_ISSET(ends[1], &writing));
    FD_SET(50, &reading);
    EXPECT_ERROR(select(51, &reading, NULL, NULL, NULL), EBADF);
}

static void timeouts(int ends[2])
{
    struct timeval timeout = {0, 20000};
    struct timespec start, end;
    fd_set reading;
    pid_t child;

    clock_gettime(CLOCK_MONOTONIC, &start);
    EXPECT(poll(NULL, 0, 20) == 0 && select(0, NULL, NULL, NULL, &timeout) == 0);
    clock_gettime(CLOCK_MONOTONIC, &end);
    EXPECT((end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec >= 40000000);
    EXPECT(timeout.tv_sec == 0 && timeout.tv_usec == 0);
    EXPECT_ERROR(ppoll(NULL, 0, &(struct timespec){0, 1000000000}, NULL), EINVAL);

    IN_CHILD(child)
        EXPECT(usleep(1000) == 0 && sends(ends[1], "x"));
    FD_ZERO(&reading);
    FD_SET(ends[0], &reading);
    timeout.tv_sec = 1000;
    EXPECT(select(ends[0] + 1, &reading, NULL, NULL, &timeout) == 1 && timeout.tv_sec > 900);
    expect_success(child);
}

static void masks(const int ends[2])
{
    struct pollfd ready = {ends[1], POLLOUT, 0};
    sigset_t none;

    sigemptyset(&none);
    signal(SIGUSR1, count_signal);
    hold_signal(SIGUSR1);
    EXPECT(raise(SIGUSR1) == 0 && ppoll(&ready, 1, NULL, &none) == 1 && handled == 0);
    EXPECT_ERROR(ppoll(NULL, 0, NULL, &none), EINTR);
    EXPECT(raise(SIGUSR1) == 0 && handled == 1);
    EXPECT_ERROR(pselect(0, NULL, NULL, NULL, NULL, &none), EINTR);
    EXPECT(raise(SIGUSR1) == 0 && handled == 2);
    EXPECT_ERROR(epoll_pwait(epoll_create(1), &(struct epoll_event){0}, 1, -1, &none), EINTR);
    EXPECT(raise(SIGUSR1) == 0 && handled == 3);
}

int main(void)
{
    int ends[2];

    EXPECT(pipe(ends) == 0);
    odd_descriptors(ends);
    timeouts(ends);
    masks(ends);
    return 0;
}
