/* The variables that say where a program's code is found, such as LD_LIBRARY_PATH. Hiding them, as
 * --portable does with the rest, would measure an installed copy in place of the build. */
#pragma once

#include "exact/options.h"

/* In this process's environment, turns entries within `from` into the same ones within `to`. */
void search_paths_redirect(const char *from, const char *to);

/* Adds them to portable options that do not set them. Entries within `directory` take its portable
 * name. Of PATH and LD_PRELOAD, only entries within `project` are kept. */
void search_paths_pass_on(struct exact_options *options, const char *directory,
                          const char *project);
