/* Who may do what to a file. The host decides for a file that the run has not changed, so access
 * lists and read-only mounts hold. For the private layer's own, these are Linux's rules. */
#pragma once

#include "engine/fs/place.h"

/* `mode` is of R_OK, W_OK and X_OK. `as_real_user` is for `access`. */
long rights_check(const struct place *place, int mode, bool as_real_user);

/* Whether the current process owns the file, or may act as if it did. */
bool rights_owns(const struct stat *status);

/* For removing or replacing the name `victim` in its directory. */
long rights_check_removal(const struct place *directory, const struct place *victim);

/* Gives a private node the rights that it is to have from now on. */
void rights_set(struct node *node, mode_t mode, uid_t uid, gid_t gid);

/* False if no private directory can stop the current process from passing through. */
bool rights_have_closed_directories(void);
bool rights_allow_search(const struct node *directory);

/* The status of a new private file of type and permissions `mode` in `directory`. */
struct stat rights_for_new_file(const struct place *directory, mode_t mode);
