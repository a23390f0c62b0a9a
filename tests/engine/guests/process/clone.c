/* What each kind of child shares with its parent. */
#include <linux/sched.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/stat.h>

#include "tasks.h"

static _Alignas(16) char stack[1 << 16];
static volatile int written;

static int change_everything(void *unused)
{
    (void)unused;
    written = 1;
    umask(077);
    signal(SIGUSR1, SIG_IGN);
    return dup2(STDERR_FILENO, 50) != 50;
}

static void shares_what_is_asked(int flags)
{
    written = 0;
    umask(022);
    EXPECT(end_of(clone(change_everything, stack + sizeof stack, flags | SIGCHLD, NULL)) == 0);
    EXPECT(written == !!(flags & CLONE_VM));
    EXPECT((umask(022) == 077) == !!(flags & CLONE_FS));
    EXPECT((close(50) == 0) == !!(flags & CLONE_FILES));
    EXPECT((signal(SIGUSR1, SIG_DFL) == SIG_IGN) == !!(flags & CLONE_SIGHAND));
}

static int write_late(void *unused)
{
    (void)unused;
    usleep(2000);
    written = 2;
    return 0;
}

static void vfork_holds_the_parent(void)
{
    pid_t pid = clone(write_late, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    char *const words[] = {"sh", "-c", "exit 3", NULL};

    EXPECT(written == 2 && end_of(pid) == 0);
    EXPECT(posix_spawn(&pid, "/no/such/program", NULL, NULL, words, environ) == ENOENT);
    EXPECT(posix_spawn(&pid, "/bin/sh", NULL, NULL, words, environ) == 0 && end_of(pid) == 3);
}

static void stores_ids(void)
{
    pid_t for_parent = 0, for_child = 0;
    pid_t pid = syscall(SYS_clone, CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | SIGCHLD, 0,
                        &for_parent, &for_child, 0);

    if (pid == 0)
        _exit(for_child != gettid() || for_parent != 0);
    EXPECT(for_parent == pid && for_child == 0 && end_of(pid) == 0);
}

static void gives_a_pidfd(void)
{
    int fd = -1;
    pid_t pid = syscall(SYS_clone, CLONE_PIDFD | SIGCHLD, 0, &fd, 0, 0);
    struct pollfd entry = {fd, POLLIN, 0};
    siginfo_t info;

    if (pid == 0)
        pause_for_ever();
    EXPECT(fcntl(fd, F_GETFD) == FD_CLOEXEC && poll(&entry, 1, 0) == 0);
    EXPECT(syscall(SYS_pidfd_send_signal, fd, SIGTERM, NULL, 0) == 0 && poll(&entry, 1, -1) == 1);
    EXPECT(syscall(SYS_waitid, 3, fd, &info, WEXITED, NULL) == 0);
    EXPECT(info.si_pid == pid && info.si_code == CLD_KILLED && info.si_status == SIGTERM);
    EXPECT_ERROR(syscall(SYS_pidfd_send_signal, fd, SIGTERM, NULL, 0), ESRCH);
    EXPECT_ERROR(syscall(SYS_pidfd_open, pid, 0), ESRCH);
}

static void signals_through_proc(void)
{
    pid_t pid = start_child(pause_for_ever);
    char path[32];

    snprintf(path, sizeof path, "/proc/%d", pid);
    int directory = open(path, O_DIRECTORY), below = openat(directory, "fd", O_DIRECTORY);

    EXPECT_ERROR(syscall(SYS_pidfd_send_signal, below, SIGTERM, NULL, 0), EBADF);
    EXPECT(syscall(SYS_pidfd_send_signal, directory, SIGTERM, NULL, 0) == 0);
    EXPECT(end_of(pid) == -SIGTERM);
}

static void make_a_sibling(void)
{
    if (syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0) != 0)
        EXPECT_ERROR(wait(NULL), ECHILD);
}

int main(void)
{
    const int sharings[] = {0, CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_VM | CLONE_SIGHAND};

    for (size_t i = 0; i < sizeof sharings / sizeof *sharings; i++)
        shares_what_is_asked(sharings[i]);
    vfork_holds_the_parent();
    stores_ids();
    gives_a_pidfd();
    signals_through_proc();
    EXPECT(run_child(make_a_sibling) == 0 && wait(NULL) > 0);
    EXPECT_ERROR(syscall(SYS_clone, CLONE_THREAD, 0, 0, 0, 0), EINVAL);
    EXPECT_ERROR(syscall(SYS_clone, CLONE_SIGHAND, 0, 0, 0, 0), EINVAL);
    return 0;
}
