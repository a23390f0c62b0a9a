/* Which functions and calls moved between the two sides' tables of costs. */
#pragma once

#include "result/comparison.h"

/* All zeroes if a side has no table for the event. */
struct function_changes function_changes_find(const struct comparison *comparison,
                                              const char *event);
