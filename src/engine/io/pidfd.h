/* Descriptors that stand for a process. One is readable once the process has ended. */
#pragma once

#include "engine/io/file.h"
#include "engine/task/process.h"

/* Returns a new close-on-exec descriptor, or an error. */
long pidfd_install(struct process *process, int flags);

/* Null unless `file` is a pidfd; it may be null itself. The process may have been reaped. */
struct process *pidfd_process(const struct file *file);
