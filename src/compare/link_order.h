/* A compiler's or linker's command line, changed so that a seed picks the order of the code. */
#pragma once

#include <stdint.h>

/* `words` and the new list end in a null. The list is allocated, and shares the old words. */
char **link_order_apply(char *const *words, uint64_t seed);
