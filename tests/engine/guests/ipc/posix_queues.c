/* POSIX message queues: priorities, capacity, waiting and notification. */
// flags: -lrt
#include <mqueue.h>
#include <poll.h>

#include "tasks.h"

static mqd_t queue;

static void send_late(void)
{
    EXPECT(usleep(2000) == 0 && mq_send(queue, "late", 4, 0) == 0);
}

int main(void)
{
    struct mq_attr sizes = {.mq_maxmsg = 2, .mq_msgsize = 8};
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1, .sigev_value.sival_int = 3};
    char name[32], text[8];
    unsigned priority;

    snprintf(name, sizeof name, "/steady-test-%d", getpid());
    queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &sizes);
    if (queue < 0 && !under_steady())
        skip("this host has no POSIX message queues");
    EXPECT_ERROR(mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &sizes), EEXIST);
    mqd_t reader = mq_open(name, O_RDONLY | O_NONBLOCK);

    EXPECT(mq_unlink(name) == 0);
    EXPECT_ERROR(mq_open(name, O_RDONLY), ENOENT);
    EXPECT_ERROR(mq_receive(reader, text, sizeof text, NULL), EAGAIN);
    EXPECT_ERROR(mq_send(reader, "", 0, 0), EBADF);
    EXPECT_ERROR(mq_send(queue, "much too long", 13, 0), EMSGSIZE);

    mask_signal(SIG_BLOCK, SIGUSR1);
    EXPECT(mq_notify(queue, &event) == 0);
    EXPECT_ERROR(mq_notify(queue, &event), EBUSY);
    EXPECT(mq_send(queue, "low", 3, 1) == 0 && mq_send(queue, "high", 4, 5) == 0);
    siginfo_t info = take_signal(SIGUSR1);

    EXPECT(info.si_code == SI_MESGQ && info.si_int == 3 && info.si_pid == getpid());
    EXPECT(mq_getattr(queue, &sizes) == 0 && sizes.mq_curmsgs == 2);
    EXPECT_ERROR(mq_timedsend(queue, "", 0, 0, &(struct timespec){0}), ETIMEDOUT);
    EXPECT(mq_receive(reader, text, sizeof text, &priority) == 4 && priority == 5);
    EXPECT(mq_receive(reader, text, sizeof text, NULL) == 3 && !memcmp(text, "low", 3));

    pid_t pid = start_child(send_late);

    EXPECT(poll(&(struct pollfd){reader, POLLIN, 0}, 1, -1) == 1 && end_of(pid) == 0);
    return 0;
}
