/* The trees that --write has made real. The run's changes there reach the disk, and those elsewhere
 * stay in the private layer. All paths here are real ones: see portable.h. */
#pragma once

#include <stdbool.h>

/* The tree that `path` lies in, or null. */
const char *real_tree_of(const char *path);

/* Whether a tree lies at or below `path`. */
bool real_tree_is_within(const char *path);
