/* Which thread gets a signal, and that one which only computes gets it with its state intact. */
#include "tasks.h"

static volatile pid_t handler_tid, worker_tid;
static volatile int handled;

static void note_thread(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    __asm__ volatile("pxor %%xmm0, %%xmm0" ::: "xmm0");
    handler_tid = gettid();
    handled++;
}

static void *compute(void *unused)
{
    double sum = 0;
    long count = 0;

    mask_signal(SIG_UNBLOCK, SIGUSR1);
    worker_tid = gettid();
    for (; handled < 4; count++)
        sum += 1;
    EXPECT(sum == (double)count);
    return unused;
}

static void *take_one(void *unused)
{
    EXPECT(take_signal(SIGTERM).si_code == SI_USER);
    return unused;
}

static void *await_cancellation(void *unused)
{
    pause_for_ever();
    return unused;
}

int main(void)
{
    on_signal(SIGUSR1, note_thread, 0);
    pthread_t worker = start_thread(compute, NULL);

    AWAIT(worker_tid);
    EXPECT(kill(getpid(), SIGUSR1) == 0 && handled == 1 && handler_tid == getpid());
    EXPECT(pthread_kill(worker, SIGUSR1) == 0);
    AWAIT(handled == 2);
    EXPECT(handler_tid == worker_tid);
    mask_signal(SIG_BLOCK, SIGUSR1);
    for (int count = 3; count <= 4; count++) {
        EXPECT(kill(getpid(), SIGUSR1) == 0);
        AWAIT(handled == count);
        EXPECT(handler_tid == worker_tid);
    }
    join_thread(worker);

    mask_signal(SIG_BLOCK, SIGTERM);
    worker = start_thread(take_one, NULL);
    EXPECT(usleep(1000) == 0 && kill(getpid(), SIGTERM) == 0);
    join_thread(worker);

    worker = start_thread(await_cancellation, NULL);
    EXPECT(usleep(1000) == 0 && pthread_cancel(worker) == 0);
    EXPECT(join_thread(worker) == PTHREAD_CANCELED);
    EXPECT_ERROR(syscall(SYS_tgkill, getppid(), gettid(), 0), ESRCH);
    return 0;
}
