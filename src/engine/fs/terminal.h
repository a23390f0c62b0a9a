/* The user's own terminal, as the guest sees it: a fixed size, and fixed modes until the guest sets
 * others. Those reach the real terminal, whose own come back when the run ends. */
#pragma once

#include "engine/memory/guest.h"

/* Its name. /dev/pts holds only the run's own pseudo-terminals. */
#define TERMINAL_PATH "/dev/console"

long terminal_ioctl(int host_fd, uint32_t request, guest_addr argument);
void terminal_finish(void);
