/* Which signals are kept, merged or dropped, and in what order they come. */
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

#include "tasks.h"

static volatile int seen[8], seen_count;

static void note(int number, siginfo_t *info, void *context)
{
    (void)context;
    seen[seen_count++] = info->si_code == SI_QUEUE ? info->si_int : number;
}

static void queue(int number, int value)
{
    EXPECT(sigqueue(getpid(), number, (union sigval){.sival_int = value}) == 0);
}

static void merges_only_standard_signals(void)
{
    const int numbers[] = {SIGUSR1, SIGRTMIN};

    for (int i = 0; i < 2; i++) {
        on_signal(numbers[i], note, 0);
        mask_signal(SIG_BLOCK, numbers[i]);
        queue(numbers[i], 100);
        queue(numbers[i], 101);
        mask_signal(SIG_UNBLOCK, numbers[i]);
    }
    EXPECT(seen_count == 3 && seen[0] == 100 && seen[1] == 100 && seen[2] == 101);
}

/* The lower number is taken first, so the other's frame lies on top, and runs first. */
static void stacks_handlers(void)
{
    sigset_t both = set_of(SIGUSR1);

    seen_count = 0;
    sigaddset(&both, SIGUSR2);
    on_signal(SIGUSR2, note, SA_RESETHAND);
    EXPECT(sigprocmask(SIG_BLOCK, &both, NULL) == 0 && raise(SIGUSR2) == 0 && raise(SIGUSR1) == 0);
    EXPECT(sigprocmask(SIG_UNBLOCK, &both, NULL) == 0);
    EXPECT(seen_count == 2 && seen[0] == SIGUSR2 && seen[1] == SIGUSR1);
    EXPECT(signal(SIGUSR2, SIG_DFL) == SIG_DFL);
}

static void drops_signals(void)
{
    mask_signal(SIG_BLOCK, SIGWINCH);
    EXPECT(raise(SIGWINCH) == 0 && is_pending(SIGWINCH));
    EXPECT(signal(SIGWINCH, SIG_IGN) != SIG_ERR && !is_pending(SIGWINCH));

    mask_signal(SIG_BLOCK, SIGTSTP);
    mask_signal(SIG_BLOCK, SIGCONT);
    EXPECT(raise(SIGTSTP) == 0 && raise(SIGCONT) == 0 && !is_pending(SIGTSTP));
    EXPECT(raise(SIGTSTP) == 0 && !is_pending(SIGCONT));
}

static void signal_parent_late(void)
{
    usleep(2000);
    EXPECT(kill(getppid(), SIGUSR1) == 0);
}

static int fd;

static void poll_inherited_descriptor(void)
{
    pid_t pid = start_child(signal_parent_late);
    struct signalfd_siginfo info;

    EXPECT(poll(&(struct pollfd){fd, POLLIN, 0}, 1, -1) == 1);
    EXPECT(read(fd, &info, sizeof info) == sizeof info && (pid_t)info.ssi_pid == pid);
    EXPECT(info.ssi_code == SI_USER && end_of(pid) == 0);
}

static void reads_from_a_descriptor(void)
{
    sigset_t set = set_of(SIGUSR1);
    struct signalfd_siginfo infos[3];

    sigaddset(&set, SIGRTMIN);
    EXPECT(sigprocmask(SIG_BLOCK, &set, NULL) == 0 && (fd = signalfd(-1, &set, SFD_NONBLOCK)) >= 0);
    EXPECT_ERROR(read(fd, infos, sizeof infos), EAGAIN);
    EXPECT_ERROR(read(fd, infos, 1), EINVAL);
    EXPECT_ERROR(sigtimedwait(&set, NULL, &(struct timespec){0, MS}), EAGAIN);
    queue(SIGRTMIN, 5);
    queue(SIGUSR1, 6);
    EXPECT(read(fd, infos, sizeof infos) == 2 * sizeof *infos);
    EXPECT(infos[0].ssi_signo == SIGUSR1 && infos[0].ssi_int == 6 && infos[1].ssi_int == 5);
    EXPECT(run_child(poll_inherited_descriptor) == 0);
}

int main(void)
{
    merges_only_standard_signals();
    stacks_handlers();
    drops_signals();
    reads_from_a_descriptor();
    EXPECT(signal(SIGKILL, SIG_IGN) == SIG_ERR && errno == EINVAL);
    EXPECT_ERROR(kill(getpid(), 65), EINVAL);
    EXPECT(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
    EXPECT_ERROR(sigqueue(getpid(), SIGRTMIN, (union sigval){0}), EAGAIN);
    EXPECT(kill(getpid(), SIGRTMIN) == 0 && is_pending(SIGRTMIN));
    return 0;
}
