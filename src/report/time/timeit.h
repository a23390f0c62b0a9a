/* The three layouts of the LLVM test-suite's `timeit`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum timeit_layout {
    TIMEIT_ONE_LINE,
    TIMEIT_POSIX,
    TIMEIT_SUMMARY,
};

struct timeit_report {
    int exit_status;
    bool has_times;
    int decimals;
    int64_t real_ns, user_ns, system_ns;
    int64_t peak_bytes; /* negative to leave it out */
    const char *more;   /* further lines for the summary, or null */
};

void timeit_write(FILE *stream, const struct timeit_report *report, enum timeit_layout layout);
