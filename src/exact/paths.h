/* The host's paths that a run treats specially: those that it may really write, and steady's own
 * files, which it must not see. */
#pragma once

#include "exact/exact.h"

/* For every run from now on. The file need not exist. */
void exact_hide_file(const char *path);

/* Gives null, or what is wrong with a path of --write, allocated. */
char *exact_paths_to_settings(const struct exact_job *job, struct engine_settings *settings);
