/* The report of `steady verify`. */
#pragma once

#include <stdio.h>

#include "result/difference.h"

struct verify_style {
    bool first_is_saved;
    const char *directory; /* paths below this are shown without it */
};

void verify_write_text(FILE *stream, const struct difference *difference,
                       struct verify_style style);
