/* Bad pointers in the calls on processes, signals, time, futexes and IPC. */
// flags: -O0 -g0
#include <grp.h>
#include <linux/capability.h>
#include <linux/futex.h>
#include <linux/perf_event.h>
#include <linux/sched.h>
#include <mqueue.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/sysinfo.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/times.h>
#include <sys/timex.h>
#include <sys/utsname.h>

#include "pointers.h"

#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

#define USR1_MASK (1L << (SIGUSR1 - 1))
#define NO_TIME OPTIONAL_IN(struct timespec, {0})
#define QUEUED_SIGNAL(use) VALUE(use, struct signal_head, {SIGUSR1, 0, SI_QUEUE, {0}})

/* The part of a siginfo_t that Linux reads. */
struct signal_head {
    int number, error, code, rest[9];
};

struct message {
    long type, text;
};

static pid_t ended_child(void)
{
    siginfo_t info;

    if (waitid(P_ALL, 0, &info, WEXITED | WNOWAIT) == 0)
        return info.si_pid;
    pid_t pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

    if (pid == 0)
        _exit(0);
    return pid;
}

static void *with_signal(void *argument)
{
    EXPECT(raise(SIGUSR1) == 0);
    return argument;
}

static void ignore(int number)
{
    (void)number;
}

static int expired_timer(void)
{
    int fd = timerfd_create(CLOCK_MONOTONIC, 0);

    EXPECT(timerfd_settime(fd, TFD_TIMER_ABSTIME, &(struct itimerspec){{0}, {0, 1}}, NULL) == 0);
    return fd;
}

static void processes(void)
{
    struct rlimit none = {0};
    char *good = pages.writable + PAGE / 2;

    CALL(wait4, ended_child(), OPTIONAL_OUT(int), 0, OPTIONAL_OUT(struct rusage));
    CALL(waitid, P_PID, ended_child(), OPTIONAL_OUT(int[7]), WEXITED, OPTIONAL_OUT(struct rusage));
    FAILING_CALL(EINVAL, clone3, IN(struct clone_args, {.flags = CLONE_THREAD}),
                 sizeof(struct clone_args));
    EXPECT_ERROR(syscall(SYS_clone, CLONE_PIDFD | SIGCHLD, NULL, pages.hole, NULL, 0), EFAULT);
    CALL(process_vm_readv, getpid(), VECTOR_OUT(8), 1L, VECTOR_IN(8), 1L, 0L);
    CALL(process_vm_writev, getpid(), VECTOR_IN(8), 1L, VECTOR_OUT(8), 1L, 0L);
    CALL(getrusage, RUSAGE_SELF, OUT(struct rusage));
    CALL(times, OPTIONAL_OUT(struct tms));
    CALL(prctl, PR_SET_NAME, STRING("name"));
    CALL(prctl, PR_GET_NAME, OUT(char[16]));
    CALL(prctl, PR_GET_PDEATHSIG, OUT(int));
    CALL(prctl, PR_GET_CHILD_SUBREAPER, OUT(int));
    CALL(prctl, PR_GET_TSC, OUT(int));
    CALL(getrlimit, RLIMIT_CORE, OUT(struct rlimit));
    CALL(setrlimit, RLIMIT_CORE, IN(struct rlimit, none));
    CALL(prlimit64, 0, RLIMIT_CORE, OPTIONAL_IN(struct rlimit, none), OPTIONAL_OUT(struct rlimit));
    CALL(sched_getaffinity, 0, 1024, DATA_OUT(1024));
    CALL(sched_setaffinity, 0, 8, IN(long, -1));
    CALL(sched_setscheduler, 0, SCHED_OTHER, OPTIONAL_IN(int, 0));
    CALL(sched_setparam, 0, OPTIONAL_IN(int, 0));
    CALL(sched_getparam, 0, OPTIONAL_OUT(int));
    CALL(sched_getattr, 0, OPTIONAL_OUT(int[12]), 48, 0);
    EXPECT(syscall(SYS_sched_getattr, 0, good, 48, 0) == 0);
    CALL(sched_setattr, 0, pointer("attributes", good, 48, MAY_BE_NULL), 0);
    CALL(sched_rr_get_interval, 0, OUT(struct timespec));
    if (under_steady()) /* few hosts allow it */
        CALL(perf_event_open,
             IN(struct perf_event_attr,
                {.size = sizeof(struct perf_event_attr), .config = PERF_COUNT_HW_INSTRUCTIONS}),
             0, -1, -1, 0L);
}

static void identity(void)
{
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[2];

    CALL(getresuid, OUT(uid_t), OUT(uid_t), OUT(uid_t));
    CALL(getresgid, OUT(gid_t), OUT(gid_t), OUT(gid_t));
    if (setgroups(1, &(gid_t){0}) == 0) {
        CALL(setgroups, 1, IN(gid_t, 0));
        CALL(getgroups, 1, OUT(gid_t));
    }
    EXPECT(syscall(SYS_capget, &header, data) == 0);
    CALL(capget, IN(typeof(header), header), OPTIONAL_OUT(typeof(data)));
    CALL(capset, IN(typeof(header), header), IN(typeof(*data), data[0], data[1]));
    CALL(uname, OUT(struct utsname));
    CALL(sysinfo, OUT(struct sysinfo));
    CALL(getrandom, DATA_OUT(8), 8, 0);
    CALL(getcpu, OPTIONAL_OUT(int), OPTIONAL_OUT(int), NULL);
}

static void signals(void)
{
    sigset_t set = set_of(SIGUSR1);

    signal(SIGUSR1, ignore);
    mask_signal(SIG_BLOCK, SIGUSR1);
    CALL(rt_sigaction, SIGUSR2, OPTIONAL_IN(long, 0, 0, 0, 0), OPTIONAL_OUT(long[4]), 8);
    CALL(rt_sigprocmask, SIG_BLOCK, OPTIONAL_IN(long, 0), OPTIONAL_OUT(long), 8);
    CALL(rt_sigpending, OUT(long), 8);
    FAILING_CALL(EINTR, rt_sigsuspend, with_signal(IN(long, 0)), 8);
    CALL(rt_sigtimedwait, with_signal(IN(long, USR1_MASK)), OPTIONAL_OUT(siginfo_t), NO_TIME, 8);
    CALL(sigaltstack, OPTIONAL_IN(stack_t, {.ss_flags = SS_DISABLE}), OPTIONAL_OUT(stack_t));
    CALL(rt_sigqueueinfo, getpid(), SIGUSR1, QUEUED_SIGNAL(0));
    CALL(rt_tgsigqueueinfo, getpid(), getpid(), SIGUSR1, QUEUED_SIGNAL(0));
    CALL(pidfd_send_signal, syscall(SYS_pidfd_open, getpid(), 0), SIGUSR1,
         QUEUED_SIGNAL(MAY_BE_NULL), 0);
    CALL(signalfd, -1, IN(long, 0), 8);
    CALL(signalfd4, -1, IN(long, 0), 8, 0);
    CALL(read, signalfd(-1, &set, 0), with_signal(OUT(struct signalfd_siginfo)),
         sizeof(struct signalfd_siginfo));
}

static void clocks(void)
{
    int timer;

    CALL(clock_gettime, CLOCK_MONOTONIC, OUT(struct timespec));
    CALL(clock_getres, CLOCK_MONOTONIC, OPTIONAL_OUT(struct timespec));
    CALL(gettimeofday, OPTIONAL_OUT(struct timeval), OPTIONAL_OUT(struct timezone));
    CALL(time, OPTIONAL_OUT(time_t));
    if (under_steady())
        FAILING_CALL(EPERM, clock_settime, CLOCK_REALTIME, IN(struct timespec, {0}));
    CALL(adjtimex, OUT(struct timex));
    CALL(clock_adjtime, CLOCK_REALTIME, OUT(struct timex));
    CALL(nanosleep, IN(struct timespec, {0}), NULL);
    CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, IN(struct timespec, {0}), NULL);
    CALL(getitimer, ITIMER_REAL, OUT(struct itimerval));
    CALL(setitimer, ITIMER_REAL, OPTIONAL_IN(struct itimerval, {{0}, {0}}),
         OPTIONAL_OUT(struct itimerval));
    CALL(timer_create, CLOCK_MONOTONIC, OPTIONAL_IN(struct sigevent, {.sigev_notify = SIGEV_NONE}),
         OUT(int));
    EXPECT(syscall(SYS_timer_create, CLOCK_MONOTONIC, NULL, &timer) == 0);
    CALL(timer_settime, timer, 0, OPTIONAL_IN(struct itimerspec, {{0}, {0}}),
         OPTIONAL_OUT(struct itimerspec));
    CALL(timer_gettime, timer, OUT(struct itimerspec));
    CALL(timerfd_settime, expired_timer(), 0, IN(struct itimerspec, {{0}, {0}}),
         OPTIONAL_OUT(struct itimerspec));
    CALL(timerfd_gettime, expired_timer(), OUT(struct itimerspec));
    CALL(read, expired_timer(), DATA_OUT(8), 8);
}

static void futexes(void)
{
    const int add_one = FUTEX_OP(FUTEX_OP_ADD, 1, FUTEX_OP_CMP_EQ, 0);

    FAILING_CALL(EAGAIN, futex, IN(int, 0), FUTEX_WAIT, 1, NO_TIME);
    FAILING_CALL(EAGAIN, futex, IN(int, 0), FUTEX_WAIT_PRIVATE, 1, NO_TIME);
    FAILING_CALL(EAGAIN, futex, IN(int, 0), FUTEX_WAIT_BITSET, 1, NO_TIME, NULL, -1);
    CALL(futex, IN(int, 0), FUTEX_WAKE, 1);
    CALL(futex, IN(int, 0), FUTEX_CMP_REQUEUE, 1, 1L, IN(int, 0), 0);
    CALL(futex, IN(int, 0), FUTEX_WAKE_OP, 1, 1L, OUT(int), add_one);
    CALL(futex, OUT(int), FUTEX_LOCK_PI, 0, NO_TIME);
    CALL(futex, OUT(int), FUTEX_TRYLOCK_PI_PRIVATE);
    CALL(futex, IN_OUT(int, gettid()), FUTEX_UNLOCK_PI);
    FAILING_CALL(EAGAIN, futex_waitv, OPTIONAL_IN(long, 1, (long)IN(int, 0), 2), 1, 0, NO_TIME,
                 CLOCK_MONOTONIC);
    CALL(get_robust_list, 0, OUT(void *), OUT(size_t));
    /* A private futex is only an address. */
    EXPECT(syscall(SYS_futex, pages.hole, FUTEX_WAKE_PRIVATE, 1) == 0);
    EXPECT_ERROR(syscall(SYS_futex, 1UL << 63, FUTEX_WAKE_PRIVATE, 1), EFAULT);
}

static int with_message(int queue)
{
    EXPECT(msgsnd(queue, &(struct message){1, 0}, sizeof(long), IPC_NOWAIT) == 0);
    return queue;
}

static void system_v(void)
{
    int segment = shmget(IPC_PRIVATE, PAGE, 0600), set = semget(IPC_PRIVATE, 1, 0600);
    int queue = msgget(IPC_PRIVATE, 0600);
    struct ipc_perm owner = {.uid = geteuid(), .gid = getegid(), .mode = 0600};

    CALL(shmctl, segment, IPC_STAT, OUT(struct shmid_ds));
    CALL(shmctl, segment, IPC_SET, IN(struct shmid_ds, {.shm_perm = owner}));
    CALL(shmctl, 0, IPC_INFO, OUT(struct shminfo));
    CALL(shmctl, 0, SHM_INFO, OUT(struct shm_info));
    CALL(semop, set, IN(struct sembuf, {0, 1, 0}), 1);
    CALL(semtimedop, set, IN(struct sembuf, {0, 1, 0}), 1, NO_TIME);
    CALL(semctl, set, 0, IPC_STAT, OUT(struct semid_ds));
    CALL(semctl, set, 0, IPC_SET, IN(struct semid_ds, {.sem_perm = owner}));
    CALL(semctl, set, 0, GETALL, OUT(short));
    CALL(semctl, set, 0, SETALL, IN(short, 0));
    CALL(semctl, 0, 0, IPC_INFO, OUT(struct seminfo));
    CALL(msgsnd, queue, IN(struct message, {1, 0}), sizeof(long), IPC_NOWAIT);
    CALL(msgrcv, with_message(queue), OUT(struct message), sizeof(long), 0L, IPC_NOWAIT);
    CALL(msgctl, queue, IPC_STAT, OUT(struct msqid_ds));
    CALL(msgctl, queue, IPC_SET, IN(struct msqid_ds, {.msg_perm = owner, .msg_qbytes = PAGE}));
    CALL(msgctl, 0, IPC_INFO, OUT(struct msginfo));
    shmctl(segment, IPC_RMID, NULL);
    semctl(set, 0, IPC_RMID);
    msgctl(queue, IPC_RMID, NULL);
}

static char queue_name[32];
static const struct mq_attr queue_shape = {.mq_maxmsg = 2, .mq_msgsize = 8};

static int nameless_queue(void)
{
    int fd = syscall(SYS_mq_open, queue_name, O_RDWR | O_CREAT, 0600, &queue_shape);

    syscall(SYS_mq_unlink, queue_name);
    mq_send(fd, "12345678", 8, 0);
    return fd;
}

static void message_queues(void)
{
    snprintf(queue_name, sizeof queue_name, "guest-test-%d", getpid());
    FAILING_CALL(ENOENT, mq_open, STRING(queue_name), O_RDWR, 0, NULL);
    FAILING_CALL(ENOENT, mq_unlink, STRING(queue_name));
    CALL(mq_open, queue_name, O_RDWR | O_CREAT, 0600, OPTIONAL_IN(struct mq_attr, queue_shape));
    CALL(mq_timedsend, nameless_queue(), IN(long, 0), 8, 0, NO_TIME);
    CALL(mq_timedreceive, nameless_queue(), OUT(long), 8, OPTIONAL_OUT(int), NO_TIME);
    CALL(mq_notify, nameless_queue(), OPTIONAL_IN(struct sigevent, {.sigev_notify = SIGEV_NONE}));
    CALL(mq_getsetattr, nameless_queue(), OPTIONAL_IN(struct mq_attr, queue_shape),
         OPTIONAL_OUT(struct mq_attr));
}

int main(void)
{
    prepare_pages();
    processes();
    identity();
    signals();
    clocks();
    futexes();
    system_v();
    message_queues();
    return failures > 0;
}
