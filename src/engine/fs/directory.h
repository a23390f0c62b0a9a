/* The names in a directory: the host's, less those that the run has removed, and those that it
 * made. */
#pragma once

#include "engine/fs/listing.h"
#include "engine/fs/place.h"

/* Fills an empty listing. `path` is the guest's; `host_fd` is open to read the host's directory, or
 * -1 if there is none. Its position moves. */
long directory_list(struct listing *listing, const struct node *node, int host_fd,
                    const char *path);

/* The same for a place, whatever the guest's rights. */
long directory_list_place(struct listing *listing, const struct place *place);

/* Returns 0 or -ENOTEMPTY. */
long directory_check_empty(const struct place *place);
