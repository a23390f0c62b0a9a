/* How a process with several threads ends, stops and executes. */
#include "tasks.h"

static const char *self;

static void *spin(void *unused)
{
    for (;;)
        __asm__ volatile("pause");
    return unused;
}

static void *sleep_for_ever(void *unused)
{
    pause_for_ever();
    return unused;
}

static void start_bystanders(void)
{
    start_thread(spin, NULL);
    start_thread(sleep_for_ever, NULL);
}

static void *exit_process(void *unused)
{
    (void)unused;
    _exit(5);
}

static void exit_from_a_thread(void)
{
    start_bystanders();
    start_thread(exit_process, NULL);
    pause_for_ever();
}

static void *outlive_the_leader(void *unused)
{
    AWAIT(task_state(getpid()) == 'Z');
    mask_signal(SIG_BLOCK, SIGUSR1);
    EXPECT(kill(getpid(), SIGUSR1) == 0 && take_signal(SIGUSR1).si_pid == getpid());
    return exit_process(unused);
}

static void leader_exits_first(void)
{
    start_thread(outlive_the_leader, NULL);
    syscall(SYS_exit, 0);
}

static void *execute(void *unused)
{
    char pid[16];

    snprintf(pid, sizeof pid, "%d", getpid());
    mask_signal(SIG_BLOCK, SIGUSR2);
    EXPECT(raise(SIGUSR2) == 0);
    execl(self, self, pid, NULL);
    return unused;
}

static void execute_from_a_thread(void)
{
    signal(SIGUSR1, _exit);
    signal(SIGHUP, SIG_IGN);
    alarm(1000);
    start_bystanders();
    start_thread(execute, NULL);
    pause_for_ever();
}

static int check_after_exec(pid_t pid)
{
    EXPECT(getpid() == pid && gettid() == pid);
    EXPECT(signal(SIGUSR1, SIG_DFL) == SIG_DFL && signal(SIGHUP, SIG_DFL) == SIG_IGN);
    EXPECT(is_pending(SIGUSR2) && alarm(0) > 0);
    return 6;
}

static void stop_all_threads(void)
{
    start_bystanders();
    raise(SIGSTOP);
    abort();
}

static void *fork_here(void *unused)
{
    pid_t pid = fork();

    if (pid == 0)
        _exit(gettid() != getpid());
    *(pid_t *)unused = pid;
    return NULL;
}

int main(int count, char **words)
{
    int status;

    if (count == 2)
        return check_after_exec(atoi(words[1]));
    self = words[0];
    EXPECT(run_child(exit_from_a_thread) == 5);
    EXPECT(run_child(leader_exits_first) == 5);
    EXPECT(run_child(execute_from_a_thread) == 6);

    pid_t pid = start_child(stop_all_threads);

    EXPECT(waitpid(pid, &status, WUNTRACED) == pid && WIFSTOPPED(status));
    EXPECT(kill(pid, SIGCONT) == 0 && end_of(pid) == -SIGABRT);

    /* A child outlives the thread that made it. */
    join_thread(start_thread(fork_here, &pid));
    EXPECT(end_of(pid) == 0);
    return 0;
}
