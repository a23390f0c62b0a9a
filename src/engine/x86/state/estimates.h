/* The virtual CPU's twelve-bit estimates, those of `rcpps` and `rsqrtps`. They are Intel's: the
 * exact result for the middle of the input's interval, rounded. Numbers are the bits of a float. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/memory/layout.h"

uint32_t estimate_reciprocal(uint32_t input);
uint32_t estimate_reciprocal_root(uint32_t input);

/* What translated code leaves for `estimates_serve`, which replaces the lanes. */
struct estimate_request {
    _Alignas(32) uint32_t lanes[8];
    uint32_t lane_count, is_of_root;
};

/* In the second half of the page that holds translated code's slots. */
#define ESTIMATE_REQUEST ((struct estimate_request *)(LAYOUT_CACHE + 2 * KIB))

void estimates_serve(void);

/* Whether the host's are the same. */
bool estimates_are_native(void);
