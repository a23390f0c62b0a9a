/* A memory layout picked by a seed, for a program that starts with ASLR off.
 *
 * The kernel builds the stack downwards: the program's path, the environment's strings, the
 * arguments' strings, then pointers to them all. One padding variable, last in the environment,
 * moves the strings. Another, first in it, fills the whole up to a constant size plus the stack
 * offset; so the stack pointer follows from the seed alone. A preloaded library moves the heap. */
#pragma once

#include <stdint.h>

#include "base/alloc.h"

struct layout {
    VECTOR(char *) environment; /* ends in a null */
    const char *heap_obstacle;  /* why the heap stays where it is, or null */
};

struct layout layout_create(uint64_t seed, const char *program, char *const *argv);
void layout_free(struct layout *layout);
