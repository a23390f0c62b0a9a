#include "base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/monotonic.h"
#include "base/random.h"

static struct output_file *unfinished;

__attribute__((destructor)) static void remove_unfinished(void)
{
    for (const struct output_file *file = unfinished; file; file = file->next)
        if (file->temporary_path && file->owner_pid == getpid())
            unlink(file->temporary_path);
}

static struct output_file *create(const char *path)
{
    struct output_file *file = xcalloc(1, sizeof *file);

    *file = (struct output_file){.path = xstrdup(path), .next = unfinished, .owner_pid = getpid()};
    unfinished = file;
    return file;
}

static void destroy(struct output_file *file)
{
    struct output_file **link = &unfinished;

    while (*link != file)
        link = &(*link)->next;
    *link = file->next;
    free(file->path);
    free(file->final_path);
    free(file->temporary_path);
    free(file);
}

int named_descriptor(const char *path)
{
    int fd = -1, length = 0;

    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    if (strcmp(path, "/dev/stdin") == 0)
        return STDIN_FILENO;
    if (strcmp(path, "/dev/stderr") == 0)
        return STDERR_FILENO;
    if (sscanf(path, "/dev/fd/%9d%n", &fd, &length) != 1)
        sscanf(path, "/proc/self/fd/%9d%n", &fd, &length);
    return path[length] ? -1 : fd;
}

struct output_file *output_file_append(const char *path)
{
    struct output_file *file = create(path);
    int fd = named_descriptor(path);

    file->stream = fd < 0 ? fopen(path, "ae") : fdopen(fcntl(fd, F_DUPFD_CLOEXEC, 3), "w");
    if (!file->stream)
        die_errno("cannot write '%s'", path);
    return file;
}

static mode_t new_file_mode(void)
{
    mode_t mask = umask(0);

    umask(mask);
    return 0666 & ~mask;
}

static void choose_temporary_path(struct output_file *file)
{
    file->temporary_path = xasprintf("%s.%" PRIx64, file->final_path,
                                     random_mix(monotonic_ns()) >> 24 ^ (uint64_t)getpid());
}

static int open_temporary(struct output_file *file)
{
    char *copy = xstrdup(file->final_path);
    int fd = open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);

    free(copy);
    if (fd < 0) {
        choose_temporary_path(file);
        fd = open(file->temporary_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    }
    if (fd < 0)
        die_errno("cannot write '%s'", file->path);
    return fd;
}

/* A link cannot replace a file, so the file gets a temporary name first. */
static bool ensure_named(struct output_file *file)
{
    char nameless[32];

    if (!file->final_path || file->temporary_path)
        return true;
    choose_temporary_path(file);
    snprintf(nameless, sizeof nameless, "/proc/self/fd/%d", fileno(file->stream));
    return linkat(AT_FDCWD, nameless, AT_FDCWD, file->temporary_path, AT_SYMLINK_FOLLOW) == 0;
}

/* Where a file that does not exist would be made: a link to it is to stay a link. Null if links go
 * round in a circle. */
static char *follow_dangling_links(const char *path)
{
    char *place = xstrdup(path), target[PATH_MAX];
    int links = 0;

    for (ssize_t length; place && (length = readlink(place, target, sizeof target)) > 0;) {
        char *link = place;

        errno = ELOOP;
        place = ++links > MAXSYMLINKS ? NULL
                : *target == '/'      ? xasprintf("%.*s", (int)length, target)
                                      : xasprintf("%s/%.*s", dirname(link), (int)length, target);
        free(link);
    }
    return place;
}

struct output_file *output_file_open(const char *path)
{
    struct stat old;
    bool exists = stat(path, &old) == 0;

    if (named_descriptor(path) >= 0 || (exists && !S_ISREG(old.st_mode)))
        return output_file_append(path);

    struct output_file *file = create(path);

    file->final_path = exists ? realpath(path, NULL) : follow_dangling_links(path);
    if (!file->final_path || !*path || (exists && eaccess(path, W_OK) != 0))
        die_errno("cannot write '%s'", path);

    int fd = open_temporary(file);

    file->stream = fdopen(fd, "w");
    if (!file->stream || fchmod(fd, exists ? old.st_mode & 0777 : new_file_mode()) != 0)
        die_errno("cannot write '%s'", path);
    return file;
}

void output_file_commit(struct output_file *file)
{
    if (fflush(file->stream) != 0 || ferror(file->stream) || !ensure_named(file) ||
        fclose(file->stream) != 0 ||
        (file->temporary_path && rename(file->temporary_path, file->final_path) != 0))
        die_errno("cannot write '%s'", file->path);
    destroy(file);
}

void output_file_discard(struct output_file *file)
{
    fclose(file->stream);
    if (file->temporary_path)
        unlink(file->temporary_path);
    destroy(file);
}

void output_files_visit(void (*visit)(const char *path, void *context), void *context)
{
    struct stat status;

    for (const struct output_file *file = unfinished; file; file = file->next) {
        if (named_descriptor(file->path) < 0 && fstat(fileno(file->stream), &status) == 0 &&
            S_ISREG(status.st_mode))
            visit(file->path, context);
        if (file->temporary_path)
            visit(file->temporary_path, context);
    }
}
