/* The options by which `profile`, `compare` and `check` show a function from close up. */
#pragma once

#include "base/option.h"

/* For a `struct annotation_wishes`. */
extern const struct option_row annotation_option_rows[];

#define ANNOTATION_OPTION_GROUP(offset)                                                            \
    {                                                                                              \
        "One function; * and ? match", annotation_option_rows, offset                              \
    }
