/* The directory on disk that holds the private layer's data: one flat file for each file that the
 * run has written. It is made when it is first needed, and removed when the run ends.
 *
 * A run holds a lock on its directory. So whatever directory is not locked was left by a run that
 * was killed, and the next run removes it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define SCRATCH_PREFIX ".steady-layers-"

/* In the supervisor, before and after the run. */
void scratch_init(void);
void scratch_finish(void);

/* Makes an empty file, and gives its number. `host_fd` is open to read and write it. */
uint64_t scratch_create(int *host_fd);

/* Returns a host descriptor, or a negative errno. */
long scratch_open(uint64_t number, int flags);
int64_t scratch_size(uint64_t number);
void scratch_remove(uint64_t number);

/* As `host_result`, for a call that stores data there. The guest's own disk is not full, so a full
 * one here ends the run. */
long scratch_result(long result);
