#include "native/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/installation.h"
#include "base/interrupt.h"
#include "base/macros.h"
#include "native/error_log.h"

/* The command's standard input, output and error, each -1 if inherited; and our end of a pipe. */
struct streams {
    int fds[3];
    int drained_fd;
};

static int open_or_die(const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0666);

    if (fd < 0)
        die_errno("cannot %s '%s'", flags == O_RDONLY ? "read" : "write", path);
    return fd;
}

static struct streams open_streams(const struct native_settings *settings, bool keeps_errors)
{
    const char *input = settings->input_path ? settings->input_path : "/dev/null";
    struct streams streams = {{open_or_die(input, O_RDONLY), -1, -1}, -1};
    int ends[2];

    error_log_close();
    if (settings->output == NATIVE_OUTPUT_INHERIT)
        return streams;
    if (settings->output == NATIVE_OUTPUT_PIPE) {
        if (pipe2(ends, O_CLOEXEC) != 0)
            die_errno("cannot make a pipe for the command's output");
        streams.drained_fd = ends[0];
        streams.fds[STDOUT_FILENO] = ends[1];
    } else {
        streams.fds[STDOUT_FILENO] = open_or_die(
            settings->output == NATIVE_OUTPUT_FILE ? settings->output_path : "/dev/null",
            O_WRONLY | O_CREAT | O_TRUNC);
    }
    streams.fds[STDERR_FILENO] =
        keeps_errors ? error_log_open() : open_or_die("/dev/null", O_WRONLY);
    return streams;
}

/* Closes `socket` and the command's streams. */
static pid_t spawn_launcher(const struct launch *launch, const struct streams *streams, int socket)
{
    VECTOR(char *) argv = {0};
    char *path = installation_helper_path("steady-launcher"), *number = xasprintf("%d", socket);
    posix_spawn_file_actions_t actions;
    pid_t launcher = 0;

    VECTOR_PUSH(&argv, path);
    VECTOR_PUSH(&argv, number);
    VECTOR_PUSH(&argv, (char *)launch->program);
    for (char *const *word = launch->argv; *word; word++)
        VECTOR_PUSH(&argv, *word);
    VECTOR_PUSH(&argv, NULL);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, socket);
    for (int fd = 0; fd < 3; fd++)
        if (streams->fds[fd] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams->fds[fd], fd);
    errno = posix_spawn(&launcher, path, &actions, NULL, argv.items, launch->environment);
    if (errno)
        die_errno("cannot start '%s'", path);
    for (int fd = 0; fd < 3; fd++)
        if (streams->fds[fd] >= 0)
            close(streams->fds[fd]);
    close(socket);
    posix_spawn_file_actions_destroy(&actions);
    free(argv.items);
    free(path);
    free(number);
    return launcher;
}

/* Sleeps until the launcher speaks. Signals are let in only during the wait, so none is missed. */
static void await_message(pid_t launcher, int socket, int drained_fd)
{
    static const struct timespec trim_interval = {.tv_nsec = 250 * NS_PER_MS};
    static char discarded[64 * KIB];
    struct pollfd awaited[] = {{socket, POLLIN, 0}, {drained_fd, POLLIN, 0}};
    bool stopping = false;
    sigset_t all, usual;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    while (!awaited[0].revents) {
        if (!stopping && interrupt_signal())
            stopping = kill(launcher, SIGTERM) == 0;

        int ready = ppoll(awaited, COUNT_OF(awaited), &trim_interval, &usual);

        if (ready == 0)
            error_log_trim();
        if (ready > 0 && awaited[1].revents && read(drained_fd, discarded, sizeof discarded) <= 0)
            awaited[1].fd = -1;
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
}

/* Gives false if the launcher ended without a report. */
static bool converse(const struct launch *launch, pid_t launcher, int socket, int drained_fd,
                     struct launch_report *report)
{
    for (;;) {
        union {
            pid_t command;
            struct launch_report report;
        } message;

        await_message(launcher, socket, drained_fd);

        ssize_t length = TEMP_FAILURE_RETRY(read(socket, &message, sizeof message));

        if (length == sizeof message.report)
            *report = message.report;
        if (length != sizeof message.command)
            return length == sizeof message.report;
        counters_attach(launch->counters, message.command);
        send(socket, "", 1, MSG_NOSIGNAL);
    }
}

static void die_if_not_started(const struct launch *launch, const struct launch_report *report)
{
    if (report->end == LAUNCH_CANNOT_PIN)
        die("--pin %s names a CPU that is offline or not ours to use; 'taskset -cp $$' lists those "
            "that are",
            launch->settings->pin);
    if (report->end == LAUNCH_CANNOT_FORK)
        die("cannot start a process: %s", strerror(report->error));
    if (report->end == LAUNCH_CANNOT_EXECUTE)
        die_with_status(report->error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN,
                        "cannot run '%s': %s", launch->program, strerror(report->error));
}

struct launch_report launch_and_wait(const struct launch *launch)
{
    struct launch_request request = launch->request;
    struct launch_report report = {.end = LAUNCH_INTERRUPTED};
    int sockets[2], status = 0;

    if (interrupt_signal())
        return report;

    struct streams streams = open_streams(launch->settings, launch->keeps_errors);

    request.awaits_counters = launch->counters != NULL;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0 ||
        write(sockets[0], &request, sizeof request) < 0)
        die_errno("cannot talk to steady-launcher");

    pid_t launcher = spawn_launcher(launch, &streams, sockets[1]);
    bool reported = converse(launch, launcher, sockets[0], streams.drained_fd, &report);

    close(sockets[0]);
    if (streams.drained_fd >= 0)
        close(streams.drained_fd);
    TEMP_FAILURE_RETRY(waitpid(launcher, &status, 0));
    if (interrupt_signal())
        report.end = LAUNCH_INTERRUPTED;
    else if (!reported || report.end == LAUNCH_INTERRUPTED)
        die("the run was lost: steady-launcher was %s", reported ? "told to stop" : "killed");
    die_if_not_started(launch, &report);
    return report;
}
