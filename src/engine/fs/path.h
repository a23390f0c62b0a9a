/* The text of canonical paths: absolute, with no symbolic link, dots or doubled slash. */
#pragma once

#include <limits.h>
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
