/* The translations of one shared unit, as a file from which a later run can start.
 *
 * Such a file is only ever a short cut. A damaged one fails its checksum, and it is used only for a
 * mapping whose pages hold the very bytes that it was made from. The mapping may lie elsewhere. */
#pragma once

#include "engine/code/file_unit.h"

/* For an attached unit with an empty arena of its own, which it still has if this fails. The file
 * must be in the unit's dialect. */
bool saved_load(struct file_unit *file, int host_fd);

/* When nothing runs any more. */
bool saved_write(const struct file_unit *file, int host_fd);
