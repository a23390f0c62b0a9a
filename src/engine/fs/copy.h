/* Copying from one open file to another, for sendfile and its kin. Data leaves the source only once
 * the destination has taken it, so a short write loses nothing. */
#pragma once

#include "engine/io/file.h"

struct copy_end {
    struct file *file;
    int64_t offset; /* advanced by the copy; -1 for the file's position */
};

struct copy {
    struct copy_end from, to;
    size_t size;
    bool pipes_do_not_block;
    bool keeps_source; /* which must be a pipe of the run */
};

/* Returns how many bytes it copied, or an error if there were none. May block. */
long copy_run(struct copy *copy);
