/* The text of canonical paths: absolute, with no symbolic link, dots or doubled slash. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <string.h>

enum {
    /* The limit on a canonical path. It passes PATH_MAX when a program descends with openat. */
    PATH_CANONICAL_BYTES = 4 * PATH_MAX,
};

/* What follows `directory` in `path` (nothing, or a slash and more), or null if it lies elsewhere.
 */
static inline const char *path_below(const char *path, const char *directory)
{
    size_t length = strlen(directory);

    if (strncmp(path, directory, length) != 0 || (path[length] && path[length] != '/'))
        return NULL;
    return path + length;
}

static inline const char *path_last_name(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

/* What the path of an open file ends in once that name is gone. */
#define PATH_DELETED " (deleted)"

static inline bool path_is_deleted(const char *path)
{
    size_t length = strlen(path), suffix = strlen(PATH_DELETED);

    return length > suffix && strcmp(path + length - suffix, PATH_DELETED) == 0;
}
