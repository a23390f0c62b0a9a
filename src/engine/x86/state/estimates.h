/* The virtual CPU's twelve-bit estimates, those of `rcpps` and `rsqrtps`. They are Intel's: the
 * exact result for the middle of the input's interval, rounded. Numbers are the bits of a float. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

uint32_t estimate_reciprocal(uint32_t input);
uint32_t estimate_reciprocal_root(uint32_t input);

/* Whether the host's are the same. */
bool estimates_are_native(void);
