#include "native/timeit.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/monotonic.h"

static _Noreturn void fail(const char *call, const char *path)
{
    dprintf(STDERR_FILENO, "%s: %s%s%s\n", call, strerror(errno), *path ? ": " : "", path);
    _exit(TIMEIT_MONITOR_FAILED);
}

/* All are opened first, so that a failure is reported on the real standard error. */
static void redirect_streams(const char *const *paths)
{
    bool shared = paths[1] && paths[2] && strcmp(paths[1], paths[2]) == 0;
    int fds[3] = {-1, -1, -1};

    for (int fd = 0; fd < 3; fd++) {
        int flags = fd == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;

        if (!paths[fd])
            continue;
        fds[fd] = shared && fd == STDERR_FILENO ? dup(fds[1]) : open(paths[fd], flags, 0666);
        if (fds[fd] < 0)
            fail("fopen", paths[fd]);
    }
    for (int fd = 0; fd < 3; fd++)
        if (fds[fd] >= 0 && fds[fd] != fd && (dup2(fds[fd], fd) < 0 || close(fds[fd]) != 0))
            fail("dup2", paths[fd]);
}

static void apply_limits(const struct timeit_job *job)
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit;

        if (!job->limits[resource].is_set || getrlimit(resource, &limit) != 0)
            continue;
        limit.rlim_cur = limit.rlim_max = MIN(job->limits[resource].value, limit.rlim_max);
        if (setrlimit(resource, &limit) != 0)
            dprintf(STDERR_FILENO, "%s: warning: unable to set a limit: %s\n",
                    program_invocation_name, strerror(errno));
    }
}

int timeit_explain_exec_error(int error)
{
    dprintf(STDERR_FILENO, "execv: %s\n", strerror(error));
    return error == ENOENT   ? EXIT_NOT_FOUND
           : error == EACCES ? EXIT_CANNOT_RUN
                             : TIMEIT_EXEC_FAILED;
}

static _Noreturn void become_command(const struct timeit_job *job, const sigset_t *mask)
{
    int message_fd = job->run_instead ? fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 3) : -1;

    setpgid(0, 0);
    sigprocmask(SIG_SETMASK, mask, NULL);
    redirect_streams(job->redirects);
    if (job->directory && chdir(job->directory) != 0)
        fail("chdir", job->directory);
    if (job->run_instead)
        _exit(job->run_instead(job, message_fd));
    apply_limits(job);
    execvp(job->argv[0], job->argv);
    _exit(timeit_explain_exec_error(errno));
}

static void kill_group(const struct timeit_job *job, pid_t child, int cause)
{
    char *command = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&command, &size);

    kill(-child, SIGKILL);
    kill(child, SIGKILL); /* it may have left its group */
    if (!stream)
        return;
    for (char **word = job->argv; *word; word++)
        fprintf(stream, "%s%s", word == job->argv ? "" : " ", *word);
    fclose(stream);
    if (cause == SIGALRM)
        dprintf(STDERR_FILENO, "%s: TIMING OUT PROCESS: %s\n", program_invocation_name, command);
    else
        dprintf(STDERR_FILENO, "%s: error: received signal %d. killing monitored process(es): %s\n",
                program_invocation_name, cause, command);
    free(command);
}

/* Leaves the child unreaped, so that its group's id cannot pass to a stranger yet. */
static void await_end(const struct timeit_job *job, pid_t child, const sigset_t *awaited)
{
    for (;;) {
        int number = sigwaitinfo(awaited, NULL);
        siginfo_t info = {0};

        if (waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
            fail("waitpid", "");
        if (info.si_pid)
            return;
        if (number > 0 && number != SIGCHLD)
            kill_group(job, child, number);
    }
}

static void exit_early(int number)
{
    (void)number;
    _exit(TIMEIT_SIGNALLED_EARLY);
}

int timeit_run(const struct timeit_job *job, struct timeit_usage *usage)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGALRM, SIGCHLD};
    sigset_t awaited, old_mask;
    struct rusage used;
    int status = 0;

    sigemptyset(&awaited);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        signal(signals[i], signals[i] == SIGCHLD ? SIG_DFL : exit_early);
        sigaddset(&awaited, signals[i]);
    }
    sigprocmask(SIG_BLOCK, &awaited, &old_mask);

    int64_t start_ns = monotonic_ns();
    pid_t child = fork();

    if (child < 0)
        fail("fork", "");
    if (child == 0)
        become_command(job, &old_mask);
    setpgid(child, child);
    alarm(job->timeout_s);
    await_end(job, child, &awaited);
    usage->real_ns = monotonic_ns() - start_ns;
    kill(-child, SIGKILL);
    if (wait4(child, &status, 0, &used) < 0)
        fail("waitpid", "");
    usage->user_ns = timeval_ns(used.ru_utime);
    usage->system_ns = timeval_ns(used.ru_stime);
    usage->peak_bytes = used.ru_maxrss * (int64_t)KIB;
    return status;
}
