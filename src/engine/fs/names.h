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

/* Before creating a missing place: refuses a synthetic one, and makes a temporary one private. */
long names_prepare(struct place *place);

/* After creating it, with `host_status` filled in. Returns its new node. */
struct node *names_created(struct place *place);

/* For each exclusive creation, whether or not the name is free. */
void names_note_attempt(const struct place *place, mode_t mode);

/* The permissions that the umask leaves. */
mode_t names_masked(mode_t mode);
