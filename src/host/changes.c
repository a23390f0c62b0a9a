#include "host/changes.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "host/files.h"

const char *const cure_names[CURE_COUNT + 1] = {
    "governor", "turbo", "aslr", "huge-pages", "swap", "pmu", "interrupts", "isolation", "smt",
};

bool change_fail(struct changes *changes, const char *format, ...)
{
    struct cure_outcome *outcome = &changes->outcomes[changes->current];
    va_list arguments;

    va_start(arguments, format);
    if (outcome->failures++ == 0 && vasprintf(&outcome->first_failure, format, arguments) < 0)
        outcome->first_failure = NULL;
    va_end(arguments);
    return false;
}

void change_announce(struct changes *changes, const char *format, ...)
{
    va_list arguments;

    changes->outcomes[changes->current].changes++;
    if (!changes->dry_run)
        return;
    printf("%-11s ", cure_names[changes->current]);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

bool change_record(struct changes *changes, enum undo undo, const char *subject, const char *value)
{
    if (changes->journal_error)
        return change_fail(changes, "needs root");
    return changes->dry_run || journal_record(undo, subject, value) ||
           change_fail(changes, "cannot write " JOURNAL_PATH ": %s", strerror(errno));
}

bool change_write(struct changes *changes, const char *path, const char *value,
                  const char *undo_value)
{
    if (undo_value && !change_record(changes, UNDO_WRITE, path, undo_value))
        return false;
    if (!changes->dry_run && !host_write(path, value))
        return change_fail(changes, "cannot write '%s' to %s: %s", value, path, strerror(errno));
    if (undo_value)
        change_announce(changes, "%s = %s, then back to %s", path, value, undo_value);
    else
        change_announce(changes, "%s = %s", path, value);
    return true;
}

bool change_set(struct changes *changes, const char *path, const char *value)
{
    char *old = host_read_setting(path);
    bool done = old ? strcmp(old, value) == 0 || change_write(changes, path, value, old)
                    : change_fail(changes, "cannot read %s: %s", path, strerror(errno));

    free(old);
    return done;
}

bool change_remember(struct changes *changes, const char *path)
{
    char *old = host_read_setting(path);
    bool done = !old || change_record(changes, UNDO_WRITE, path, old);

    free(old);
    return done;
}

bool change_make_cpuset(struct changes *changes, const char *directory, const char *task_file)
{
    if (host_exists("%s", directory))
        return change_fail(changes, "%s exists already", directory);
    if (!change_record(changes, UNDO_CPUSET, directory, task_file))
        return false;

    char *path = host_path(directory);
    bool made = changes->dry_run || mkdir(path, 0755) == 0 ||
                change_fail(changes, "cannot make %s: %s", directory, strerror(errno));

    free(path);
    if (made)
        change_announce(changes, "make %s", directory);
    return made;
}
