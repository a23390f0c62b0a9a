/* A stream of bytes that goes to an output file, compressed as the file's name says. Equal bytes
 * give equal files. */
#pragma once

#include <stddef.h>

struct compressed_file;

/* Every failure is fatal, as for `struct output_file`. */
struct compressed_file *compressed_open(const char *path);
void compressed_write(struct compressed_file *file, const void *data, size_t bytes);

/* These free `file`. What was discarded into a pipe lacks its end, so that a reader notices. */
void compressed_commit(struct compressed_file *file);
void compressed_discard(struct compressed_file *file);
