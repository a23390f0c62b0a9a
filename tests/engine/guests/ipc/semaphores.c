/* System V semaphores: all operations or none, waiting, undoing and removal. */
#include <sys/sem.h>

#include "tasks.h"

static int id;

static int change(int number, int amount, int flags)
{
    return semop(id, &(struct sembuf){number, amount, flags}, 1);
}

static void wait_for_zero(void)
{
    EXPECT(change(0, 0, 0) == 0);
}

static void borrow(void)
{
    EXPECT(change(1, -2, SEM_UNDO) == 0 && semctl(id, 1, GETVAL) == 0);
}

static void wait_until_removed(void)
{
    EXPECT_ERROR(change(0, -100, 0), EIDRM);
}

int main(void)
{
    unsigned short values[] = {1, 0};
    struct sembuf both[] = {{0, -1, 0}, {1, -1, IPC_NOWAIT}};

    EXPECT((id = semget(IPC_PRIVATE, 2, 0600)) >= 0 && semctl(id, 0, SETALL, values) == 0);
    EXPECT_ERROR(semop(id, both, 2), EAGAIN);
    EXPECT(semctl(id, 0, GETALL, values) == 0 && values[0] == 1 && values[1] == 0);
    EXPECT_ERROR(semtimedop(id, &(struct sembuf){1, -1, 0}, 1, &(struct timespec){0, MS}), EAGAIN);
    EXPECT_ERROR(change(2, 1, 0), EFBIG);
    EXPECT_ERROR(change(0, 32767, 0), ERANGE);

    /* The waiter sees a zero that lasts only between two calls. */
    pid_t pid = start_child(wait_for_zero);

    AWAIT(semctl(id, 0, GETZCNT) == 1);
    EXPECT(change(0, -1, 0) == 0 && change(0, 1, 0) == 0 && end_of(pid) == 0);

    pid = start_child(borrow);
    AWAIT(semctl(id, 1, GETNCNT) == 1);
    EXPECT(semctl(id, 1, SETVAL, 2) == 0 && end_of(pid) == 0);
    EXPECT(semctl(id, 1, GETVAL) == 2 && semctl(id, 1, GETPID) == pid);

    pid = start_child(wait_until_removed);
    AWAIT(semctl(id, 0, GETNCNT) == 1);
    EXPECT(semctl(id, 0, IPC_RMID) == 0 && end_of(pid) == 0);
    EXPECT_ERROR(change(0, 1, 0), EINVAL);
    return 0;
}
