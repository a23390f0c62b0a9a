/* This machine's /proc and /sys. Every path is absolute and may be a printf format. If
 * $STEADY_HOST_ROOT is set, paths are taken below it, so that tests can stand in a mock machine. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/error.h"

#define HOST_CPUS "/sys/devices/system/cpu"

/* Where `path` really is, allocated. */
char *host_path(const char *path);

bool host_exists(const char *format, ...) PRINTF_LIKE(1);

/* The whole file without its last newline, allocated; or null, with errno set. */
char *host_read(const char *format, ...) PRINTF_LIKE(1);

/* The decimal number that the file starts with, or `otherwise`. */
long long host_read_number(long long otherwise, const char *format, ...) PRINTF_LIKE(2);

/* The file's text, or the one choice that it marks: "always [madvise] never" gives "madvise". */
char *host_read_setting(const char *path);

bool host_setting_is(const char *path, const char *value);

/* Writes one line to a file that exists. Sets errno on failure. */
bool host_write(const char *path, const char *value);

/* The value after "KEY:" or "KEY " at the start of a line of `text`, allocated; or null. */
char *host_field(const char *text, const char *key);

typedef VECTOR(char *) host_paths;

/* The paths that match a shell pattern, with numbers in their order. */
host_paths host_glob(const char *format, ...) PRINTF_LIKE(1);
void host_paths_free(host_paths *paths);
