/* The descriptors that the run inherits.
 *
 * A regular file is real, and means what it does on Linux. When one `steady` makes several runs,
 * each sees an output file as the first run did: its offsets leave out what the earlier ones added.
 *
 * Of a pipe only the data shows, never the outside's pace: a write completes whole, and a read
 * fills its buffer. Typed input is the exception, and so is a pipe that falls silent while the
 * program has other things to do. Both are caveats. */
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
