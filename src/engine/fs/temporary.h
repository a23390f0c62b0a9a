/* The directories that all programs share for temporary files, which are called roots here. All
 * paths are real ones: see portable.h. */
#pragma once

#include <stdbool.h>

void temporary_init(void);

/* The user's TMPDIR if there is one, then /var/tmp, /tmp and /dev/shm. Ends in a null. */
const char *const *temporary_roots(void);

bool temporary_is_root(const char *path);

/* Whether a real name is kept from the run: it is steady's own, or made of a process id, which
 * means nothing across a run's edge. */
bool temporary_hides(const char *path);

/* For each real name that a listing of `directory` shows. In a root, that is a caveat. */
void temporary_note_listed(const char *directory);
