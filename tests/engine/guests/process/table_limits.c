/* Each table of the virtual machine holds what docs/limits.md says, gives Linux's error beyond
 * that, and has room again afterwards. The host's own tables are shared, so they are not filled. */
#include <mqueue.h>
#include <sys/inotify.h>
#include <sys/msg.h>
#include <sys/sem.h>

#include "tasks.h"

static int open_inotify(void)
{
    return inotify_init();
}

static int open_terminal(void)
{
    return open("/dev/ptmx", O_RDWR | O_NOCTTY);
}

static int open_posix_queue(void)
{
    mqd_t queue = mq_open("/queue", O_RDWR | O_CREAT, 0600, NULL);

    EXPECT(queue < 0 || mq_unlink("/queue") == 0);
    return queue;
}

static int make_queue(void)
{
    return msgget(IPC_PRIVATE, 0600);
}

static int remove_queue(int id)
{
    return msgctl(id, IPC_RMID, NULL);
}

static int make_set(void)
{
    return semget(IPC_PRIVATE, 1, 0600);
}

static int remove_set(int id)
{
    return semctl(id, 0, IPC_RMID);
}

static int make_timer(void)
{
    int id;

    return syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, &id) ? -1 : id;
}

static int remove_timer(int id)
{
    return syscall(SYS_timer_delete, id);
}

static void expect_limit(int (*make)(void), int (*discard)(int), int limit, int error)
{
    int last = -1;

    for (int i = 0; i < limit; i++)
        EXPECT((last = make()) >= 0);
    EXPECT_ERROR(make(), error);
    EXPECT(discard(last) == 0 && make() >= 0);
}

int main(void)
{
    if (!under_steady())
        return 0;
    expect_limit(open_inotify, close, 128, EMFILE);
    expect_limit(open_terminal, close, 256, ENOSPC);
    expect_limit(open_posix_queue, close, 256, ENOSPC);
    expect_limit(make_queue, remove_queue, 32000, ENOSPC);
    expect_limit(make_set, remove_set, 32000, ENOSPC);
    expect_limit(make_timer, remove_timer, 32768, EAGAIN);
    return 0;
}
