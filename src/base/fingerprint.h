/* A short name for some bytes, the same on every machine. It tells whether two inputs differ. It is
 * not cryptographic: a value that is easy to guess can be confirmed from it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

/* Start with 0. Adding "ab" differs from adding "a" and then "b". */
uint64_t fingerprint_add(uint64_t fingerprint, const void *bytes, size_t length);

uint64_t fingerprint_add_text(uint64_t fingerprint, const char *text);
/* Another fingerprint, several times faster for a page or more. */
uint64_t fingerprint_bulk(const void *bytes, size_t length);

/* Of a regular file's contents. Gives false if it cannot be read. */
bool fingerprint_file(const char *path, uint64_t *fingerprint);

/* Likewise, but of a file over 64 MiB only the size and evenly spaced parts count, since a run may
 * read very little of it. Gives 0 if it cannot be read. */
#define FINGERPRINT_WHOLE_BYTES (64 << 20)
uint64_t fingerprint_file_sample(const char *path);

/* Of a file's identity and times on this machine. It changes when the file does. */
uint64_t fingerprint_version(const struct stat *status);
