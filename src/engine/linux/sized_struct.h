/* Structs that have grown over Linux's versions, which a call takes with their size. */
#pragma once

#include "engine/memory/guest.h"

/* Pads a shorter one with zeros. Returns 0, -EFAULT, -EINVAL if it is below `least_size`, or -E2BIG
 * if it sets fields that `to` lacks. */
long sized_struct_copy_in(guest_addr from, size_t size, size_t least_size, void *to,
                          size_t capacity);
