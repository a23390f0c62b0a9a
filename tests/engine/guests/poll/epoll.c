/* epoll's modes, order, nesting and errors. */
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "channels.h"

static int control(int epoll, int operation, int fd, uint32_t events)
{
    return epoll_ctl(epoll, operation, fd, &(struct epoll_event){events, {.fd = fd}});
}

/* The next ready descriptor, or -1. */
static int next(int epoll)
{
    struct epoll_event event;

    return epoll_wait(epoll, &event, 1, 0) == 1 ? event.data.fd : -1;
}

static void modes(void)
{
    int epoll = epoll_create1(0), counter = eventfd(1, 0);

    EXPECT(control(epoll, EPOLL_CTL_ADD, counter, EPOLLIN) == 0);
    EXPECT(next(epoll) == counter && next(epoll) == counter);
    EXPECT(control(epoll, EPOLL_CTL_MOD, counter, EPOLLIN | EPOLLET) == 0);
    EXPECT(next(epoll) == counter && next(epoll) == -1);
    EXPECT(eventfd_write(counter, 1) == 0 && next(epoll) == counter && next(epoll) == -1);
    EXPECT(control(epoll, EPOLL_CTL_MOD, counter, EPOLLIN | EPOLLONESHOT) == 0);
    EXPECT(next(epoll) == counter && eventfd_write(counter, 1) == 0 && next(epoll) == -1);
    EXPECT(control(epoll, EPOLL_CTL_MOD, counter, EPOLLIN) == 0 && next(epoll) == counter);

    /* An interest lasts as long as the open file, whatever becomes of its descriptor. */
    int copy = dup(counter);
    EXPECT(close(counter) == 0 && next(epoll) == counter);
    EXPECT(close(copy) == 0 && next(epoll) == -1);
}

static void ready_files_take_turns(void)
{
    int epoll = epoll_create1(0), counters[3];

    for (int i = 0; i < 3; i++)
        EXPECT(control(epoll, EPOLL_CTL_ADD, counters[i] = eventfd(0, 0), EPOLLIN) == 0);
    for (int i = 2; i >= 0; i--)
        EXPECT(eventfd_write(counters[i], 1) == 0);
    for (int turn = 0; turn < 6; turn++)
        EXPECT(next(epoll) == counters[2 - turn % 3]);
}

static void nesting(void)
{
    int outer = epoll_create1(0), inner = epoll_create1(0), counter = eventfd(0, 0);
    struct epoll_event event;
    eventfd_t count;
    pid_t child;

    EXPECT(control(outer, EPOLL_CTL_ADD, inner, EPOLLIN) == 0);
    EXPECT_ERROR(control(inner, EPOLL_CTL_ADD, outer, EPOLLIN), ELOOP);
    EXPECT(control(inner, EPOLL_CTL_ADD, counter, EPOLLIN) == 0 && next(outer) == -1);
    IN_CHILD(child)
        EXPECT(usleep(1000) == 0 && eventfd_write(counter, 1) == 0);
    EXPECT(epoll_wait(outer, &event, 1, -1) == 1 && event.data.fd == inner);
    EXPECT(events_now(outer) == POLLIN && eventfd_read(counter, &count) == 0);
    EXPECT(events_now(outer) == 0 && epoll_wait(outer, &event, 1, 5) == 0);
    expect_success(child);
}

static void errors(void)
{
    int epoll = epoll_create1(0), counter = eventfd(1, 0);
    struct epoll_event event;

    EXPECT_ERROR(epoll_create(0), EINVAL);
    EXPECT_ERROR(control(epoll, EPOLL_CTL_ADD, open("file", O_RDWR | O_CREAT, 0600), EPOLLIN),
                 EPERM);
    EXPECT_ERROR(control(epoll, EPOLL_CTL_ADD, epoll, EPOLLIN), EINVAL);
    EXPECT_ERROR(control(epoll, EPOLL_CTL_DEL, counter, 0), ENOENT);
    EXPECT(control(epoll, EPOLL_CTL_ADD, counter, EPOLLIN | EPOLLEXCLUSIVE) == 0);
    EXPECT_ERROR(control(epoll, EPOLL_CTL_ADD, counter, EPOLLIN), EEXIST);
    EXPECT_ERROR(control(epoll, EPOLL_CTL_MOD, counter, EPOLLIN), EINVAL);
    EXPECT_ERROR(epoll_wait(counter, &event, 1, 0), EINVAL);
    EXPECT_ERROR(syscall(SYS_epoll_wait, epoll, 1, 1, 0), EFAULT);
    EXPECT(next(epoll) == counter);
}

/* Linux promises only "one or more", so the exact number is the virtual machine's. */
static void exclusive_wakes_one(void)
{
    int counter = eventfd(0, 0), woken = 0, status;
    pid_t child;

    for (int i = 0; i < 3; i++) {
        IN_CHILD(child) {
            int epoll = epoll_create1(0);

            EXPECT(control(epoll, EPOLL_CTL_ADD, counter, EPOLLIN | EPOLLEXCLUSIVE) == 0);
            _exit(epoll_wait(epoll, &(struct epoll_event){0}, 1, 100));
        }
    }
    EXPECT(usleep(20000) == 0 && eventfd_write(counter, 1) == 0);
    while (wait(&status) > 0)
        woken += WEXITSTATUS(status);
    EXPECT(woken == 1 || !under_steady());
}

int main(void)
{
    modes();
    ready_files_take_turns();
    nesting();
    errors();
    exclusive_wakes_one();
    return 0;
}
