/* Calling the host on the guest's behalf. */
#pragma once

#include <errno.h>
#include <stdbool.h>

enum {
    HOST_FD_PATH_BYTES = 32,
};

/* A host call's result, with a negative errno for -1. The host's disks are not the guest's, so a
 * full or failing one is a caveat. */
long host_result(long result);

/* The same for a call that makes a descriptor. The host's limit is not the guest's, so reaching it
 * is a caveat. */
long host_descriptor(long result);

/* The host's name for one of its descriptors. Returns `path`. */
char *host_fd_path(int host_fd, char path[HOST_FD_PATH_BYTES]);

/* Where the host says that a descriptor's file now is. `path` takes PATH_MAX bytes. */
bool host_fd_target(int host_fd, char *path);

/* In the supervisor: notes the directory in which the run starts. */
void host_note_start(int host_fd, const char *path);

/* For a host *at call on an absolute path. The start's parents may be closed to the user. */
const char *host_path_from_start(const char *path, int *directory_fd);

/* The same, in shared memory; empty if the host does not say. */
char *host_copy_target(int host_fd);
