/* The working directory's fixed name under --portable.
 *
 * ENGINE_PORTABLE_DIRECTORY is an alias of the real directory, and each of its parents an alias of
 * the real parent, so that "../src" and searches upwards work, even when done on the text of a
 * path. A path with the alias undone is called real. Without --portable every path is real. */
#pragma once

#include <stdbool.h>

void portable_init(const char *real_directory);

bool portable_is_alias(const char *path);

/* Whether this is an alias of one of the parents, and whether of the topmost. */
bool portable_is_parent(const char *path);
bool portable_is_top(const char *path);

/* Whether this real path is the working directory itself. */
bool portable_is_directory(const char *real);

/* These return their argument or `buffer`, which takes PATH_CANONICAL_BYTES. A path that does not
 * fit becomes empty. */
const char *portable_real_path(const char *path, char *buffer);
const char *portable_shown_path(const char *real, char *buffer);
