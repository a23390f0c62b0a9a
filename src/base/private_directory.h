/* Where a run keeps what it creates in a temporary directory, its root, until it ends.
 *
 * The outer directory, hidden in the root, keeps other users out. The inner one, reached only
 * through a descriptor, is open to all like the root itself, so that a process can use it after
 * setuid. */
#pragma once

#include <stdbool.h>

#define PRIVATE_OUTER_TEMPLATE ".steady-XXXXXX"
#define PRIVATE_INNER_NAME "files"

/* With a user id, the directory of saved translations. It is as hidden as the private ones. */
#define PRIVATE_CACHE_PREFIX ".steady-cache-"

/* False for what other runs hold privately, and for names made of process ids, which mean nothing
 * across a run's edge. The host's are never shown, and a run's own are not kept. */
bool private_directory_shares(const char *name);

/* Returns a descriptor of the inner directory, or -1 with errno set. `outer_path` gets the outer
 * one's, and is left empty on failure. */
int private_directory_create(const char *root, char *outer_path);

/* Moves what is left into the root, removes both directories, and empties `outer_path`. */
void private_directory_finish(char *outer_path);
