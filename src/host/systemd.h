/* Where systemd runs, the top of the cgroup tree is its own: it turns controllers on and off there
 * as its units need them. So it is asked for the cpuset, as a slice that lasts until a reboot. */
#pragma once

#include <stdbool.h>

#define SYSTEMD_SLICE "steadyreserved.slice" /* a dash would make it the child of another */

bool systemd_is_running(void);
bool systemd_start_slice(const char *cpus);

/* Does nothing if there is no such slice. */
bool systemd_remove_slice(void);
