/* The environment that the measured program gets. */
#pragma once

#include "exact/options.h"

/* Sorted by name, with each name once, ending in a null. `directory` is where the program starts,
 * or null for here. */
char **exact_environment(const struct exact_options *options, const char *directory);
void exact_environment_free(char **environment);
