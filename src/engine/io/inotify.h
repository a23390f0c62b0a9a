/* inotify. It reports what the run itself does to files, and nothing from outside. Files are known
 * by the device and inode numbers that the guest sees. */
#pragma once

#include <sys/inotify.h>

#include "engine/io/file.h"

bool file_is_inotify(const struct file *file);

/* False in nearly every run: ask before working out an event. */
bool inotify_is_watching(void);

/* Tells the watches on one file or directory. `mask` is one IN_ event, with IN_ISDIR if it applies.
 * `name` is the entry's, when telling its directory, and otherwise null. `cookie` is 0 except to
 * pair IN_MOVED_FROM with IN_MOVED_TO. IN_DELETE_SELF ends the watches. Never blocks. */
void inotify_report(uint64_t device, uint64_t inode, uint32_t mask, const char *name,
                    uint32_t cookie);
uint32_t inotify_new_cookie(void);

/* For the system calls. The last two give -EINVAL for a file of another kind. */
struct file *inotify_create(int flags); /* null at the limit */
long inotify_watch(struct file *file, uint64_t device, uint64_t inode, uint32_t mask);
long inotify_unwatch(struct file *file, int watch_id);
