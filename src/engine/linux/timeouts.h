/* The timeouts of select and its kin: a timespec if `unit_ns` is 1, or a timeval if it is a
 * microsecond. A null address waits for ever. */
#pragma once

#include "engine/memory/guest.h"

long timeout_read(guest_addr address, int64_t unit_ns, int64_t *deadline_ns);

/* Linux ignores a failure here: the timeout may be in read-only memory. */
void timeout_write_left(guest_addr address, int64_t unit_ns, int64_t deadline_ns);
