/* Paths on the host, as text. */
#pragma once

#include <stdbool.h>

/* What follows `directory` in `path`, which is empty or starts with a slash; or null if the path is
 * not within it. */
const char *path_within(const char *path, const char *directory);

/* The absolute path, with links resolved as far as it exists; allocated. A relative `path` starts
 * from `directory`. */
char *path_resolve(const char *directory, const char *path);

/* The way from one absolute path to another, or the second if they part at the root; allocated. */
char *path_from(const char *directory, const char *path);

/* Makes a directory and its parents. A failure is fatal. */
void path_make_directories(const char *path);

/* Gives whether all of it is gone. */
bool path_remove_tree(const char *path);
