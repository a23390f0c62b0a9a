/* hyperfine's --metrics, in the terms of `steady time`. */
#pragma once

#include "base/option.h"
#include "cli/time_options.h"

/* The handler, on a `struct time_options`. */
void time_add_metrics(const struct option_use *use);

/* As hyperfine spells it, in full or in short. A unit that reports lack is left to their choice. */
enum time_unit time_unit_named(const char *option, const char *name);
