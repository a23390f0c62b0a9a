#include "base/path.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"

const char *path_within(const char *path, const char *directory)
{
    size_t length = strcmp(directory, "/") == 0 ? 0 : strlen(directory);

    return strncmp(path, directory, length) == 0 && (!path[length] || path[length] == '/')
               ? path + length
               : NULL;
}

char *path_resolve(const char *directory, const char *path)
{
    char *whole = *path == '/' ? xstrdup(path) : xasprintf("%s/%s", directory, path);
    char *resolved = realpath(whole, NULL), *last = strrchr(whole, '/');

    if (!resolved && last && last > whole) {
        *last = '\0';

        char *parent = path_resolve(".", whole);

        resolved = xasprintf("%s/%s", parent, last + 1);
        free(parent);
    }
    if (!resolved)
        return whole;
    free(whole);
    return resolved;
}

char *path_from(const char *directory, const char *path)
{
    char *shared = xstrdup(directory), *way = xcalloc(2 * strlen(directory) + strlen(path) + 1, 1);
    char *end = way;

    for (; strchr(shared, '/') && !path_within(path, shared); *strrchr(shared, '/') = '\0')
        end = stpcpy(end, "../");

    const char *rest = path_within(path, shared) ?: path;

    if (*shared)
        stpcpy(end, rest + (*rest == '/'));
    else
        stpcpy(way, path);
    free(shared);
    return way;
}

void path_make_directories(const char *path)
{
    char *parent = xstrdup(path), *last = strrchr(parent, '/');
    struct stat status;

    if (stat(path, &status) != 0 && last && last > parent) {
        *last = '\0';
        path_make_directories(parent);
    }
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        die_errno("cannot make the directory '%s'", path);
    free(parent);
}

/* Some builds, such as Go's, leave directories that cannot be written. */
static int unlock_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)type, (void)place;
    if (S_ISDIR(status->st_mode))
        chmod(path, S_IRWXU);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

bool path_remove_tree(const char *path)
{
    enum {
        OPEN_DIRECTORIES = 32
    };

    nftw(path, unlock_entry, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT);
    nftw(path, remove_entry, OPEN_DIRECTORIES, FTW_PHYS | FTW_MOUNT | FTW_DEPTH);
    return access(path, F_OK) != 0;
}
