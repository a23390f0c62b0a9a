/* Making, moving and removing names. Arguments are those of the *at system calls. */
#pragma once

#include "engine/fs/place.h"

long names_make_directory(int directory_fd, const char *path, mode_t mode);
long names_make_node(int directory_fd, const char *path, mode_t mode, dev_t device);
long names_make_symbolic_link(const char *target, int directory_fd, const char *path);
long names_link(int old_directory_fd, const char *old_path, int directory_fd, const char *path,
                int at_flags);
long names_unlink(int directory_fd, const char *path);
long names_remove_directory(int directory_fd, const char *path);
long names_rename(int old_directory_fd, const char *old_path, int directory_fd, const char *path,
                  unsigned flags);

/* Around the creation of a missing place, which `result` is the result of. The first refuses a
 * synthetic place, and the second fills in the status and node of a real one. */
long names_prepare(struct place *place);
long names_finish(struct place *place, long result);
