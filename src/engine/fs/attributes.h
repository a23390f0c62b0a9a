/* Reading and changing what describes a place that exists. Results are those of the system calls.
 */
#pragma once

#include <sys/statfs.h>

#include "engine/fs/place.h"

/* `at_flags` may have AT_EACCESS. */
long attributes_access(const struct place *place, int mode, int at_flags);

/* Gives -ETXTBSY for a file that a process of the run is executing, if the user could otherwise
 * write it. The host sees such a file only as mapped. */
long attributes_check_not_running(const struct place *place);

long attributes_set_mode(const struct place *place, mode_t mode);
long attributes_set_owner(const struct place *place, uid_t uid, gid_t gid);
long attributes_set_size(const struct place *place, int64_t size);

/* Access time, then modification time, as for `utimensat`. */
long attributes_set_times(const struct place *place, const struct timespec times[2]);

void attributes_file_system(const struct place *place, struct statfs *status);

/* Extended attributes. Only "user." and "trusted." ones exist: the others are labels and access
 * lists, which differ between hosts. Values and lists take up to XATTR_SIZE_MAX bytes. */
long attributes_get_extended(const struct place *place, const char *name, void *value);
long attributes_list_extended(const struct place *place, char *names);
long attributes_set_extended(const struct place *place, const char *name, const void *value,
                             size_t size, int flags);
long attributes_remove_extended(const struct place *place, const char *name);

/* The host has no *at form of those calls. `buffer` takes PATH_CANONICAL_BYTES. */
const char *attributes_whole_host_path(const struct place *place, char *buffer);

/* Copies a file's extended attributes into its node, which then answers for them. */
void attributes_take_over_extended(const struct place *place);
