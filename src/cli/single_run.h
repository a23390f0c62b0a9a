/* What `steady profile` and `steady trace` share: one exact run, written to a file in a format. */
#pragma once

#include "exact/exact.h"

enum single_run_option {
    SINGLE_RUN_OPTION_FORMAT = 0x4000,
    SINGLE_RUN_OPTION_QUIET,
};

#define SINGLE_RUN_SHORT_OPTIONS "o:S:N"

// clang-format off
#define SINGLE_RUN_LONG_OPTIONS \
    {"format", required_argument, NULL, SINGLE_RUN_OPTION_FORMAT}, \
    {"output", required_argument, NULL, 'o'}, \
    {"quiet", no_argument, NULL, SINGLE_RUN_OPTION_QUIET}, \
    {"shell", required_argument, NULL, 'S'}, \
    EXACT_LONG_OPTIONS
// clang-format on

struct single_run_options {
    struct exact_options exact;
    const char *format_name, *output, *shell; /* or null */
    bool quiet;
};

/* Applies one result of `getopt_long` for the options above. */
void single_run_apply(struct single_run_options *options, int code, const char *value);
/* If our own output takes standard output, the program's goes to standard error. */
struct exact_job single_run_job(const struct single_run_options *options,
                                const struct command_line *command);
