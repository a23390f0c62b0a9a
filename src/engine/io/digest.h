/* The running digest for `steady verify`: a line for each system call and each mapped file, with
 * fingerprints of the bytes that went in and out. docs/reference/verify.md gives the format.
 *
 * The lines go to a file as they come, so memory stays bounded. The guest can see none of this.
 * Call the `digest_note_` functions only if `digest_is_on`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>

#include "protocol/digest.h"

struct file;

extern bool digest_is_on;

/* In the supervisor: before the inherited descriptors are looked at; after; and at the end. */
void digest_init(int host_fd);
void digest_name_streams(void);
void digest_finish(void);

/* Around each system call. `file` is the descriptor's, or null. */
void digest_begin_call(void);
void digest_end_call(const char *call, long result, enum digest_kind kind, struct file *file);

/* Bytes that the host read or wrote in place. Copies into the guest are noticed without a call. */
void digest_note_moved(const void *bytes, size_t size, bool was_written);
void digest_note_path(const char *path);
void digest_note_status(const struct stat *status);
void digest_note_mapped(const char *path, uint64_t fingerprint);
void digest_note_changed(const char *path);

/* Of a host file's contents. */
uint64_t digest_of_file(int host_fd);
