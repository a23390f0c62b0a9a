/* What `steady profile` and `steady trace` share: one exact run, written to a file in a format. */
#pragma once

#include "exact/exact.h"

struct single_run_options {
    struct exact_options exact;
    const char *format_name, *output, *shell; /* or null */
    bool quiet;
};

/* If our own output takes standard output, the program's goes to standard error. */
struct exact_job single_run_job(const struct single_run_options *options,
                                const struct command_line *command);
