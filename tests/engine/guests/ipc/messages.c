/* System V message queues: choosing by type, sizes, waiting and removal. */
#include <sys/msg.h>

#include "tasks.h"

static int id;
static struct {
    long type;
    char text[16];
} message;

static int send_typed(long type, int flags)
{
    message.type = type;
    return msgsnd(id, &message, 10, flags);
}

static long receive_typed(long type, int flags)
{
    return msgrcv(id, &message, sizeof message.text, type, flags) == 10 ? message.type : -1;
}

static void send_when_there_is_room(void)
{
    EXPECT(send_typed(8, 0) == 0);
}

static void wait_until_removed(void)
{
    EXPECT_ERROR(receive_typed(9, 0), EIDRM);
}

int main(void)
{
    struct msqid_ds status;

    EXPECT((id = msgget(IPC_PRIVATE, 0600)) >= 0);
    EXPECT_ERROR(send_typed(0, 0), EINVAL);
    EXPECT(!send_typed(3, 0) && !send_typed(2, 0) && !send_typed(1, 0) && !send_typed(4, 0));
    EXPECT(msgctl(id, IPC_STAT, &status) == 0 && status.msg_qnum == 4 && status.msg_cbytes == 40);
    EXPECT(receive_typed(-2, 0) == 1 && receive_typed(3, MSG_EXCEPT) == 2 &&
           receive_typed(4, 0) == 4);
    EXPECT_ERROR(receive_typed(4, IPC_NOWAIT), ENOMSG);
    EXPECT_ERROR(msgrcv(id, &message, 5, 0, 0), E2BIG);

    status.msg_qbytes = 15;
    EXPECT(msgctl(id, IPC_SET, &status) == 0);
    EXPECT_ERROR(send_typed(1, IPC_NOWAIT), EAGAIN);
    pid_t pid = start_child(send_when_there_is_room);

    AWAIT(task_state(pid) == 'S');
    EXPECT(msgrcv(id, &message, 5, 0, MSG_NOERROR) == 5 && receive_typed(0, 0) == 8);
    EXPECT(end_of(pid) == 0);

    pid = start_child(wait_until_removed);
    AWAIT(task_state(pid) == 'S');
    EXPECT(msgctl(id, IPC_RMID, NULL) == 0 && end_of(pid) == 0);
    return 0;
}
