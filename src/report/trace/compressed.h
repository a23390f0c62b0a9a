/* A stream of bytes that goes to an output file, compressed as the file's name says. Equal bytes
 * give equal files. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct compressed_file;

/* Every failure is fatal, as for `struct output_file`. A file that is not among many may take
 * several threads, and their memory. */
struct compressed_file *compressed_open(const char *path, bool is_among_many);
void compressed_write(struct compressed_file *file, const void *data, size_t bytes);

/* Ends the stream, ahead of `compressed_commit`. */
void compressed_finish(struct compressed_file *file);

/* These free `file`. What was discarded into a pipe lacks its end, so that a reader notices. */
void compressed_commit(struct compressed_file *file);
void compressed_discard(struct compressed_file *file);
