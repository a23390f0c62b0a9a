/* Private names in /tmp, /var/tmp and /dev/shm, which are called roots here.
 *
 * Two runs at once draw the same "random" names. So what a run creates directly in a root goes into
 * a hidden directory of its own inside that root, and is moved into place when the run ends.
 * Entries that exist already are used where they are. All paths here are real ones (see
 * portable.h). */
#pragma once

#include "engine/fs/listing.h"

struct temporary_root;

void temporary_init(void);

/* Puts what the run left in place. */
void temporary_finish(void);

bool temporary_is_root(const char *path);
const char *temporary_root_path(const struct temporary_root *root);

/* The root that `path` lies in, and the rest of the path after its slash. Null for any other path.
 */
struct temporary_root *temporary_find_root(const char *path, const char **rest);

/* Whether the first name of `rest` is to be looked up in the private directory. */
bool temporary_is_private(const struct temporary_root *root, const char *rest);

/* A host descriptor of the private directory, which this makes on first use; or a negative errno.
 */
long temporary_directory(struct temporary_root *root);

/* Must follow every change to the names of the private directory. */
void temporary_name_changed(struct temporary_root *root, const char *name);

/* Must follow each attempt to create a name in the way that mkstemp and mkdtemp do. */
void temporary_note_attempt(struct temporary_root *root, const char *name, bool taken_outside);

/* Lists the root at `path`, which `host_fd` is open on, as the run sees it. Any entry from outside
 * the run is a caveat. */
long temporary_list(struct listing *listing, int host_fd, const char *path);

/* Turns the host's path for a private file into the one it will have. Others are left alone. */
void temporary_strip_private(char *host_path);
