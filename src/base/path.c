#include "base/path.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
