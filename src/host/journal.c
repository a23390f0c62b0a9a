#include "host/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cpus.h"
#include "host/files.h"
#include "host/systemd.h"
#include "host/tasks.h"

enum {
    /* Tasks may fork while they are moved, and one that is exiting holds its cpuset for a moment.
     */
    REMOVAL_TRIES = 100,
    REMOVAL_PAUSE_US = 20000,
};

/* An entry is a line: its name here, the subject and the value, with tabs between. */
static const char *const undo_names[UNDO_COUNT] = {"write", "remove-cpuset", "resume", "affinity",
                                                   "remove-slice"};

bool journal_lock(void)
{
    char *directory = host_path(JOURNAL_DIRECTORY);
    char *path = host_path(JOURNAL_DIRECTORY "/quiet.lock");
    int fd = mkdir(directory, 0755) == 0 || errno == EEXIST
                 ? open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)
                 : -1;

    free(directory);
    free(path);
    if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            die("another 'steady quiet' is running; wait for it to end");
        die_errno("cannot lock " JOURNAL_DIRECTORY "/quiet.lock");
    }
    return fd >= 0;
}

bool journal_record(enum undo undo, const char *subject, const char *value)
{
    /* After a short write, another entry would run into the torn one. */
    static bool is_torn;

    if (is_torn || strpbrk(subject, "\t\n") || strchr(value, '\n')) {
        errno = is_torn ? ENOSPC : EINVAL;
        return false;
    }

    char *path = host_path(JOURNAL_PATH);
    char *line = xasprintf("%s\t%s\t%s\n", undo_names[undo], subject, value);
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0644);

    if (fd >= 0) {
        errno = ENOSPC;
        is_torn = write(fd, line, strlen(line)) != (ssize_t)strlen(line);
        close(fd);
    }
    free(path);
    free(line);
    return fd >= 0 && !is_torn;
}

bool journal_exists(void)
{
    return host_exists(JOURNAL_PATH);
}

void cpuset_move_tasks(const char *from, const char *to)
{
    char *ids = host_read("%s", from), *rest = ids;

    for (char *id; (id = strsep(&rest, "\n"));)
        if (*id)
            host_write(to, id);
    free(ids);
}

static bool remove_cpuset(const char *directory, const char *task_file)
{
    char *tasks = xasprintf("%s/%s", directory, task_file);
    char *parent_tasks = xasprintf("%s/../%s", directory, task_file), *path = host_path(directory);
    int error = EBUSY;

    for (int try = 0; try < REMOVAL_TRIES && error == EBUSY; try++) {
        usleep(try ? REMOVAL_PAUSE_US : 0);
        cpuset_move_tasks(tasks, parent_tasks);
        error = rmdir(path) == 0 || errno == ENOENT ? 0 : errno;
    }
    free(tasks);
    free(parent_tasks);
    free(path);
    errno = error;
    return !error;
}

/* A task that has ended needs nothing. */
static bool restore_task(enum undo undo, const char *subject, const char *value)
{
    char *rest = NULL;
    pid_t id = (pid_t)strtol(subject, &rest, 10);
    cpu_set_t old, now;

    if (id <= 0 || !task_is_alive(id, strtoull(rest, NULL, 10)))
        return true;
    if (undo == UNDO_RESUME)
        return kill(id, SIGCONT) == 0 || errno == ESRCH;
    if (!cpus_parse_list(value, &old) || sched_getaffinity(id, sizeof now, &now) != 0 ||
        CPU_EQUAL(&old, &now))
        return true;
    return sched_setaffinity(id, sizeof old, &old) == 0 || errno == ESRCH;
}

/* A file that has gone, with its interrupt or container, needs nothing. */
static bool restore_file(const char *path, const char *value)
{
    return host_setting_is(path, value) || host_write(path, value) || errno == ENOENT;
}

static bool undo_entry(char *line)
{
    const char *name = strsep(&line, "\t"), *subject = strsep(&line, "\t"), *value = line;
    enum undo undo = 0;

    while (undo < UNDO_COUNT && strcmp(name, undo_names[undo]) != 0)
        undo++;
    if (undo == UNDO_COUNT || !value) {
        warn_user("cannot restore '%s': the entry is damaged", name);
        return false;
    }
    if (undo == UNDO_WRITE    ? restore_file(subject, value)
        : undo == UNDO_CPUSET ? remove_cpuset(subject, value)
        : undo == UNDO_SLICE  ? systemd_remove_slice()
                              : restore_task(undo, subject, value))
        return true;
    warn_user("cannot restore (%s %s %s): %s", name, subject, value, strerror(errno));
    return false;
}

bool journal_restore(void)
{
    char *path = host_path(JOURNAL_PATH), *line = NULL;
    FILE *stream = fopen(path, "re");
    VECTOR(char *) entries = {0};
    bool restored = true;
    size_t capacity = 0;

    if (!stream && errno != ENOENT)
        die_errno("cannot read " JOURNAL_PATH);
    /* A last line without its end is of a change that was never made. */
    for (ssize_t length; stream && (length = getline(&line, &capacity, stream)) > 0;)
        if (line[length - 1] == '\n')
            VECTOR_PUSH(&entries, xasprintf("%.*s", (int)length - 1, line));
    if (stream)
        fclose(stream);
    while (entries.count) {
        restored &= undo_entry(entries.items[--entries.count]);
        free(entries.items[entries.count]);
    }
    if (restored)
        unlink(path);
    else
        warn_user("run 'sudo steady quiet --restore' to try again, or mend it yourself and "
                  "remove " JOURNAL_PATH);
    free(entries.items);
    free(line);
    free(path);
    return restored;
}
