/* Files on our own standard output and error, to which each run adds. Every run is shown them as
 * the first run found them, or their growth would move its count. */
#pragma once

#include "exact/exact.h"

void outputs_to_settings(const struct exact_job *job, struct engine_settings *settings);

/* "file", or more if it was not empty or is appended to: a program can tell. */
const char *outputs_describe_file(int fd);
