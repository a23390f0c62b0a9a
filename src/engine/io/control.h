/* perf's -D and --control, which turn the switch that marks the whole run.
 *
 * The engine stands at the far end of the two pipes. So a command takes effect within the write
 * that sends it, and its answer is there at once: no time of the host's comes into it. */
#pragma once

#include "engine/io/file.h"

/* In the supervisor, once probes are ready. */
void control_init(void);

/* If the host's file is one of the two pipes, a new description of it. Otherwise null. */
struct file *control_open(const struct stat *host_status, int flags);
