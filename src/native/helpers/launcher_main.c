/* `steady-launcher`: runs a command once and reports what it used; see protocol.h.
 *
 * It is a program of its own because the kernel counts the memory that a process had before
 * `execve` in its peak, so the parent must be tiny. Each run has a new launcher, which adopts the
 * run's orphans: they count towards this run or towards none, and all can be found and stopped. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/monotonic.h"
#include "native/helpers/protocol.h"

/* How long a command has to tidy up after SIGTERM. */
#define GRACE_NS (500 * NS_PER_MS)

/* Written by the command's process before it executes, in memory shared with the launcher. */
struct start_request {
    struct rusage usage;
    int64_t time_ns;
    int error;
};

struct launched {
    int socket;
    char **words; /* the program, then its argv */
    struct launch_request request;
    struct launch_report report;
    sigset_t awaited, old_mask;
    struct start_request *start;
    pid_t command;
    int64_t end_ns;
};

static void block_signals(struct launched *launch)
{
    static const int from_terminal[] = {SIGINT, SIGQUIT, SIGHUP};
    struct sigaction action;

    sigemptyset(&launch->awaited);
    sigaddset(&launch->awaited, SIGCHLD);
    sigaddset(&launch->awaited, SIGTERM);
    for (size_t i = 0; i < COUNT_OF(from_terminal); i++)
        if (sigaction(from_terminal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&launch->awaited, from_terminal[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &launch->awaited, &launch->old_mask);
}

/* The launcher shares the CPUs, so that the command's end never waits for an idle one to wake. */
static bool pin(const cpu_set_t *cpus)
{
    cpu_set_t granted;

    return CPU_COUNT(cpus) == 0 ||
           (sched_setaffinity(0, sizeof *cpus, cpus) == 0 &&
            sched_getaffinity(0, sizeof granted, &granted) == 0 && CPU_EQUAL(cpus, &granted));
}

static _Noreturn void become_command(const struct launched *launch)
{
    pid_t self = getpid();
    char go = 0;

    if (launch->request.awaits_counters &&
        (write(launch->socket, &self, sizeof self) < 0 || read(launch->socket, &go, 1) != 1))
        _exit(EXIT_CANNOT_MEASURE);
    sigprocmask(SIG_SETMASK, &launch->old_mask, NULL);
    launch->start->time_ns = monotonic_ns(); /* faults in what the last reading needs */
    /* `getrusage` sees the time up to the last tick, unless a CPU clock was read since. */
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &(struct timespec){0});
    getrusage(RUSAGE_SELF, &launch->start->usage);
    launch->start->time_ns = monotonic_ns();
    execvp(launch->words[0], launch->words + 1); /* gives a script without #! to sh */
    launch->start->error = errno;
    _exit(EXIT_CANNOT_RUN);
}

/* Reaps all that have ended. Gives whether the command was one of them. */
static bool reap(struct launched *launch)
{
    bool command_ended = false;
    int status = 0;
    pid_t ended = 0;

    while ((ended = waitpid(-1, &status, WNOHANG | __WALL)) > 0) {
        if (ended == launch->command) {
            launch->report.wait_status = status;
            command_ended = true;
        }
    }
    launch->report.left_running = ended == 0;
    return command_ended;
}

static enum launch_end await_command(struct launched *launch, int64_t timeout_ns)
{
    int64_t deadline_ns = monotonic_ns() + timeout_ns;

    for (;;) {
        int64_t left_ns = MAX(deadline_ns - monotonic_ns(), 0);
        struct timespec left = {left_ns / NS_PER_SECOND, left_ns % NS_PER_SECOND};
        int number = sigtimedwait(&launch->awaited, NULL, timeout_ns ? &left : NULL);

        launch->end_ns = monotonic_ns();
        if (number > 0 && number != SIGCHLD)
            return LAUNCH_INTERRUPTED;
        if (reap(launch))
            return LAUNCH_EXITED;
        if (timeout_ns && launch->end_ns >= deadline_ns)
            return LAUNCH_TIMED_OUT;
    }
}

/* Gives whether any child was signalled. Only a parent can reap, so the ids are safe to use. */
static bool kill_children(void)
{
    DIR *processes = opendir("/proc");
    bool any = false;

    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t pid = atoi(entry->d_name);
        siginfo_t info;

        if (pid > 0 && waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0)
            any |= kill(pid, SIGKILL) == 0;
    }
    if (processes)
        closedir(processes);
    return any;
}

/* The children of each one killed become the launcher's own. */
static void stop_all(struct launched *launch)
{
    kill(launch->command, SIGTERM);
    await_command(launch, GRACE_NS);
    while (kill_children() && waitpid(-1, NULL, __WALL) > 0)
        reap(launch);
}

static struct launch_usage measure(const struct launched *launch)
{
    const struct rusage *before = &launch->start->usage;
    struct rusage after;

    getrusage(RUSAGE_CHILDREN, &after);
    return (struct launch_usage){
        .wall_ns = launch->end_ns - launch->start->time_ns,
        .user_ns = MAX(timeval_ns(after.ru_utime) - timeval_ns(before->ru_utime), 0),
        .system_ns = MAX(timeval_ns(after.ru_stime) - timeval_ns(before->ru_stime), 0),
        .peak_bytes = after.ru_maxrss * (int64_t)KIB,
        .faults = after.ru_minflt + after.ru_majflt - before->ru_minflt - before->ru_majflt,
        .major_faults = after.ru_majflt - before->ru_majflt,
        .switches = after.ru_nvcsw + after.ru_nivcsw - before->ru_nvcsw - before->ru_nivcsw,
    };
}

static enum launch_end run(struct launched *launch)
{
    if (!pin(&launch->request.cpus))
        return LAUNCH_CANNOT_PIN;
    /* The 3 GB limit means nothing to a 64-bit program. */
    if (launch->request.fixed_addresses &&
        personality(personality(0xffffffff) | ADDR_NO_RANDOMIZE | ADDR_LIMIT_3GB) < 0)
        launch->report.personality_error = errno;
    launch->start = mmap(NULL, sizeof *launch->start, PROT_READ | PROT_WRITE,
                         MAP_SHARED | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (launch->start == MAP_FAILED || (launch->command = fork()) < 0) {
        launch->report.error = errno;
        return LAUNCH_CANNOT_FORK;
    }
    if (launch->command == 0)
        become_command(launch);

    enum launch_end end = await_command(launch, launch->request.timeout_ns);

    if (end != LAUNCH_EXITED) {
        stop_all(launch);
        return end;
    }
    launch->report.usage = measure(launch);
    launch->report.error = launch->start->error;
    return launch->report.error ? LAUNCH_CANNOT_EXECUTE : LAUNCH_EXITED;
}

int main(int argc, char **argv)
{
    struct launched launch = {.socket = argc > 3 ? atoi(argv[1]) : -1, .words = argv + 2};

    block_signals(&launch);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    if (fcntl(launch.socket, F_SETFD, FD_CLOEXEC) != 0 ||
        read(launch.socket, &launch.request, sizeof launch.request) != sizeof launch.request) {
        fputs("steady-launcher: only steady runs this; try 'steady time'\n", stderr);
        return EXIT_CANNOT_MEASURE;
    }
    launch.report.end = run(&launch);
    return write(launch.socket, &launch.report, sizeof launch.report) < 0 ? EXIT_CANNOT_MEASURE : 0;
}
