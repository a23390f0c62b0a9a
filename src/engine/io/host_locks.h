/* The run's locks as the host sees them, so that a process outside cannot damage a file that the
 * run has locked, nor the reverse. To the host the whole run is one owner, with one description of
 * each locked file. A `host_fd` of -1, or a file system without locks, makes these do nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `type` is F_RDLCK, F_WRLCK or F_UNLCK; `last` is inclusive. These return false, with a caveat,
 * if a process outside is in the way. */
bool host_lock_range(int host_fd, int type, int64_t first, int64_t last);
bool host_lock_whole(int host_fd, int type);

/* Replaces the arguments with a lock outside that conflicts with them, if there is one. */
bool host_lock_find(int host_fd, int *type, int64_t *first, int64_t *last);

/* Lets real and virtual time pass before another try. Returns 0 or -ERESTARTSYS. */
long host_lock_pause(void);
