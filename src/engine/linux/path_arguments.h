/* Turning the arguments of a file call into a place that exists. */
#pragma once

#include "engine/fs/place.h"

/* Returns 0, -EFAULT or -ENAMETOOLONG. */
long path_argument_read(guest_addr address, char path[PATH_MAX]);

/* `at_flags` as for `place_find`. */
long path_argument_find(struct place *place, int directory_fd, guest_addr address, int at_flags);
