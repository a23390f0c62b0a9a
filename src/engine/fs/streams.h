/* The descriptors that the run inherits. Only a stream's kind shows, never the outside's pace:
 * writes complete whole, a read of a pipe fills its buffer, and an output file starts at position 0
 * whatever it held. Typed input is the exception, and a caveat. */
#pragma once

#include "engine/fs/place.h"
#include "engine/io/descriptors.h"

/* In the supervisor. */
void streams_inherit(struct descriptor_table *table);

/* Whether any stream is shown as a terminal. Only then is there a /dev/console, which names it. */
bool streams_have_terminal(void);
long streams_open_terminal(int flags, struct file **opened);

/* Opens a FIFO as a stream if a process outside the run has its other end. Null if none has. */
struct file *streams_open_fifo(const struct place *place, int flags);

/* Gives -EINVAL for a file that is not an output file from outside. */
long streams_truncate(struct file *file, int64_t size);
