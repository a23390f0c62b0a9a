/* What the rest of the engine needs of the file system. */
#pragma once

#include "engine/io/file.h"
#include "engine/task/process.h"

/* In the supervisor, before any fork: gives the first thread its working directory, its umask, and
 * the descriptors that the engine inherited. */
void fs_init(struct thread *first);

/* In the supervisor, when nothing runs any more, however the run ended: discards the
 * private layer. A process may have been killed at any point. */
void fs_finish(void);

/* Opens as `openat` would, for the current thread. */
long fs_open(int directory_fd, const char *path, int flags, mode_t mode, struct file **file);

/* Opens a regular file that the current thread may execute, for reading. `flags` are those of
 * `execveat`. The file has a `map` operation and a `path`. */
long fs_open_program(int directory_fd, const char *path, int flags, struct file **file);

/* The guest's name for a host path: they differ below a portable working directory. To be freed. */
char *fs_guest_path(const char *host_path);

/* As `fstatat` would. `st_dev` and `st_ino` identify the file for the whole run: they equal those
 * of a `struct file` open on it, survive renames, and are never given to another file. */
long fs_stat(int directory_fd, const char *path, int flags, struct stat *status);

/* As `faccessat2` would. */
long fs_access(int directory_fd, const char *path, int mode, int flags);

/* For `bind`: makes a socket's name, or gives -EADDRINUSE. `status` identifies it. */
long fs_create_socket(const char *path, mode_t mode, struct stat *status);

/* For `connect`: needs write permission, and gives -ECONNREFUSED for any other kind of file. */
long fs_find_socket(const char *path, struct stat *status);

/* `fs_open` with the limits of `openat2`, as `enum place_flags`. */
long fs_open_confined(int directory_fd, const char *path, int flags, mode_t mode, int place_flags,
                      struct file **file);

/* Opens a place to be a working directory. */
struct place;
long fs_open_directory(const struct place *place, struct file **file);

/* Opens a regular file for a call that natively opens nothing, so that no watch is told of it. */
long fs_open_quietly(const struct place *place, int flags, struct file **opened);

/* The entries of an open directory of any kind, for a read. */
struct listing;
long fs_list(struct file *file, struct listing **listing);
