/* What a command prints, of which only the end and a fingerprint are kept. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/alloc.h"

/* Zeroed memory is nothing yet. */
struct captured {
    bool is_shown; /* on standard error, as it comes */
    bool is_whole; /* the tail may be 256 MiB */
    char *tail;    /* the last MiB or so, and then a NUL; allocated */
    size_t length;
    uint64_t fingerprint; /* of it all */
};

/* Reads the stream to its end into a `struct captured`. It suits `drain_start`. */
void capture_read(FILE *stream, void *context);

/* Each after a newline; allocated. Null has none. */
char *capture_last_lines(const struct captured *captured);

/* Reads a file from its start, and closes it. A hook writes to one, since it may leave a server
 * running, which would hold a pipe open. */
struct captured capture_close(int fd);
