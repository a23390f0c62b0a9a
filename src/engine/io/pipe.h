/* Pipes and FIFOs. The data of a FIFO never reaches the host: only its name is there. */
#pragma once

#include "engine/io/file.h"

/* `flags` may have O_NONBLOCK and O_DIRECT. The reading end comes first. */
void pipe_create(int flags, struct file *ends[2]);

/* Opens a FIFO, which may block. `node` stands for its name, as after O_PATH: it gives the identity
 * (`device`, `inode`), `mode`, `path` and `stat`. The new file takes a reference of its own. */
long pipe_open_fifo(struct file *node, int flags, struct file **opened);

/* The node of an open FIFO, for fchmod and its kin; null for any other file. */
struct file *pipe_node(const struct file *file);

/* For splice and tee. */
bool file_is_pipe(const struct file *file);
bool pipe_is_same(const struct file *one, const struct file *other);

/* Reads, and may block, but leaves the data in the pipe. */
long pipe_peek(struct file *file, struct transfer *transfer);
void pipe_discard(struct file *file, size_t size);

/* Waits until the pipe can be written. Returns how many bytes would then go in at once, or the
 * error that a write would give (raising SIGPIPE with EPIPE). */
long pipe_wait_for_room(struct file *file, bool nonblocking);
