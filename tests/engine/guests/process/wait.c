/* What a parent hears of its children, through each way of waiting. */
#include <sys/resource.h>

#include "tasks.h"

static void exit_with_7(void)
{
    _exit(0x107);
}

static void reports_an_exit_once(void)
{
    pid_t pid = start_child(exit_with_7);
    siginfo_t info;

    EXPECT(waitid(P_PID, pid, &info, WEXITED | WNOWAIT) == 0);
    EXPECT(info.si_pid == pid && info.si_code == CLD_EXITED && info.si_status == 7);
    EXPECT(info.si_signo == SIGCHLD && info.si_uid == getuid());
    EXPECT(kill(pid, SIGTERM) == 0 && task_state(pid) == 'Z');
    EXPECT(end_of(pid) == 7);
    EXPECT_ERROR(kill(pid, 0), ESRCH);
    EXPECT_ERROR(wait(NULL), ECHILD);
}

static void reports_stops_and_kills(void)
{
    pid_t pid = start_child(pause_for_ever);
    siginfo_t info = {.si_pid = 1};
    int status;

    EXPECT(waitid(P_ALL, 0, &info, WEXITED | WNOHANG) == 0 && info.si_pid == 0);
    EXPECT(kill(pid, SIGSTOP) == 0 && waitpid(pid, &status, WUNTRACED) == pid);
    EXPECT(WIFSTOPPED(status) && WSTOPSIG(status) == SIGSTOP);
    EXPECT(waitpid(pid, &status, WUNTRACED | WNOHANG) == 0);
    EXPECT(kill(pid, SIGCONT) == 0 && waitpid(pid, &status, WCONTINUED) == pid);
    EXPECT(WIFCONTINUED(status));

    /* A stopped process keeps SIGTERM for later, but not SIGKILL. */
    EXPECT(kill(pid, SIGSTOP) == 0 && waitpid(pid, &status, WUNTRACED) == pid);
    EXPECT(kill(pid, SIGTERM) == 0 && usleep(5000) == 0 && waitpid(pid, NULL, WNOHANG) == 0);
    EXPECT(kill(pid, SIGKILL) == 0 && end_of(pid) == -SIGKILL);
}

static void selects_by_group(void)
{
    pid_t apart = start_child(pause_for_ever), beside = start_child(exit_with_7);

    EXPECT(setpgid(apart, apart) == 0 && kill(-apart, SIGKILL) == 0);
    EXPECT(waitpid(0, NULL, 0) == beside);
    EXPECT_ERROR(waitpid(0, NULL, 0), ECHILD);
    EXPECT(waitpid(-apart, NULL, 0) == apart);
}

static void hides_clone_children(void)
{
    pid_t pid = syscall(SYS_clone, 0, 0, 0, 0, 0);

    if (pid == 0)
        _exit(0);
    EXPECT_ERROR(waitpid(pid, NULL, 0), ECHILD);
    EXPECT(waitpid(pid, NULL, __WCLONE) == pid);
}

static void spend_cpu_time(void)
{
    while (read_clock_ns(CLOCK_PROCESS_CPUTIME_ID) < 2 * MS)
        continue;
}

static void adds_up_usage(void)
{
    struct rusage one, all;

    EXPECT(wait4(start_child(spend_cpu_time), NULL, 0, &one) > 0);
    EXPECT(one.ru_utime.tv_sec || one.ru_stime.tv_sec ||
           one.ru_utime.tv_usec + one.ru_stime.tv_usec >= 1900);
    EXPECT(getrusage(RUSAGE_CHILDREN, &all) == 0 && all.ru_maxrss > 0);
    EXPECT(all.ru_utime.tv_sec || all.ru_utime.tv_usec >= one.ru_utime.tv_usec);
}

static void signals_the_parent(void)
{
    mask_signal(SIG_BLOCK, SIGCHLD);
    pid_t pid = start_child(exit_with_7);
    siginfo_t info = take_signal(SIGCHLD);

    EXPECT(info.si_pid == pid && info.si_code == CLD_EXITED && info.si_status == 7);
    EXPECT(end_of(pid) == 7);

    signal(SIGCHLD, SIG_IGN);
    start_child(exit_with_7);
    EXPECT_ERROR(wait(NULL), ECHILD);
    EXPECT(!is_pending(SIGCHLD));
}

int main(void)
{
    reports_an_exit_once();
    reports_stops_and_kills();
    selects_by_group();
    hides_clone_children();
    adds_up_usage();
    signals_the_parent();
    EXPECT_ERROR(waitpid(-1, NULL, 0x100), EINVAL);
    EXPECT_ERROR(waitid(P_ALL, 0, NULL, WNOHANG), EINVAL);
    return 0;
}
