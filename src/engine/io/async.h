/* Signal-driven input and output: a file's owner, SIGIO and SIGURG. `file->owner` is made when
 * first needed, and frees itself when `file->closing` is woken. */
#pragma once

#include "engine/io/file.h"

/* F_SETOWN, F_GETOWN, F_SETOWN_EX, F_GETOWN_EX, F_SETSIG and F_GETSIG. */
long async_fcntl(struct file *file, int command, uint64_t argument);

/* For F_SETFL and FIOASYNC: sets or clears O_ASYNC in `file->flags`. Signals will name `fd`. */
void async_enable(struct file *file, int fd, bool enabled);

/* Tells the owner, if any, of a socket's urgent data. */
void async_send_urgent(struct file *file);

/* A socket signals that it can be written only after it has refused a write. */
void async_await_room(struct file *file);
