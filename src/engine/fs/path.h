/* The text of canonical paths: absolute, with no symbolic link, dots or doubled slash. */
#pragma once

#include <limits.h>
#include <stdint.h>
#include <string.h>

#include "base/random.h"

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

static inline uint64_t path_hash(uint64_t hash, const char *text, size_t length)
{
    uint64_t word;

    for (; length >= sizeof word; text += sizeof word, length -= sizeof word) {
        memcpy(&word, text, sizeof word);
        hash = random_mix(hash + 1) ^ word;
    }
    for (word = 0; length > 0; length--)
        word = word << 8 | (unsigned char)text[length - 1];
    return random_mix(random_mix(hash + 1) ^ word);
}
