/* A scripted perf_event_open, for LD_PRELOAD.
 *
 * $PERF_SCRIPT has lines of "TYPE CONFIG MODES ERRNO COUNT ENABLED RUNNING", where CONFIG is
 * hexadecimal and MODES is u, k, uk or *. The first line that matches answers; if none does, the
 * error is ENOENT. Each call for another process is logged to the file $PERF_LOG. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char *modes_of(const struct perf_event_attr *event)
{
    return event->exclude_kernel ? "u" : event->exclude_user ? "k" : "uk";
}

static int answer(const struct perf_event_attr *event)
{
    const char *script = getenv("PERF_SCRIPT");
    unsigned long long config = 0, reading[3];
    unsigned type = 0;
    int error = 0, length = 0;
    char modes[3];

    for (; script && sscanf(script, "%u %llx %2s %d %llu %llu %llu%n", &type, &config, modes,
                            &error, &reading[0], &reading[1], &reading[2], &length) == 7;
         script += length) {
        if (type != event->type || config != event->config ||
            (*modes != '*' && strcmp(modes, modes_of(event)) != 0))
            continue;

        int fd = error ? -1 : memfd_create("counter", MFD_CLOEXEC);

        errno = error;
        return fd >= 0 && pwrite(fd, reading, sizeof reading, 0) > 0 ? fd : -1;
    }
    errno = ENOENT;
    return -1;
}

static void log_call(const struct perf_event_attr *event, int group_fd)
{
    const char *path = getenv("PERF_LOG");
    FILE *log = path ? fopen(path, "ae") : NULL;

    if (!log)
        return;
    fprintf(log, "%u %llx %s%s%s%s%s\n", event->type, event->config, modes_of(event),
            event->inherit ? " inherit" : "",
            event->disabled && event->enable_on_exec ? " from-exec" : "",
            event->pinned ? " pinned" : "", group_fd >= 0 ? " member" : "");
    fclose(log);
}

long syscall(long sysno, ...)
{
    va_list arguments;

    if (sysno != SYS_perf_event_open) {
        errno = ENOSYS;
        return -1;
    }
    va_start(arguments, sysno);

    const struct perf_event_attr *event = va_arg(arguments, const struct perf_event_attr *);
    int pid = va_arg(arguments, int), cpu = va_arg(arguments, int);
    int group_fd = va_arg(arguments, int);

    va_end(arguments);
    if (pid > 0 && cpu == -1)
        log_call(event, group_fd);
    return answer(event);
}
