/* Pseudo-terminals, with Linux's line discipline. They are private to the run. */
#pragma once

#include "engine/io/file.h"

#define PTY_LIMIT 256

/* These open /dev/ptmx, /dev/pts/INDEX and /dev/tty. The last gives -ENXIO unless the session's
 * controlling terminal is one of these. */
long pty_open_master(int flags, struct file **opened);
long pty_open_slave(unsigned index, int flags, struct file **opened);
long pty_open_controlling(int flags, struct file **opened);

/* Describes /dev/pts/INDEX, or gives -ENOENT. */
long pty_stat(unsigned index, struct stat *status);

/* When a session's leader exits: its terminal is free again, and the foreground gets SIGHUP. */
void pty_session_ended(int session_id);
