/* Advisory file locks: flock, POSIX and open-file-description locks. They hold between the
 * processes of a run, by a file's `device` and `inode`; see host_locks.h for those outside. */
#pragma once

#include "engine/io/descriptors.h"

/* F_GETLK, F_SETLK, F_SETLKW and their F_OFD_ kin. Holds `file` while it blocks. */
long locks_fcntl(struct file *file, int command, guest_addr argument);

long locks_flock(struct file *file, int operation);

/* Must precede the release of `file` whenever a descriptor of `table` closes, for any reason: that
 * ends the table's POSIX locks on the file. Other locks end by themselves. Cheap. */
void locks_descriptor_closed(const struct descriptor_table *table, struct file *file);
