/* The reports of `steady stat`, in the layouts of `perf stat`. With several runs, totals are means.
 * Rows come from the first run. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "result/result.h"

enum stat_rows {
    STAT_TOTALS,
    STAT_PER_PROCESS,
    STAT_PER_THREAD,
};

struct stat_style {
    enum stat_rows rows;
    bool repeated;      /* -r above 1, which adds the spread, however many runs finished */
    bool plain_numbers; /* no commas */
    bool list_times;    /* each run's elapsed time */
    const char *notes;  /* more lines for the end of the text, or null */
};

void stat_write_text(FILE *stream, const struct result *result, struct stat_style style);
void stat_write_csv(FILE *stream, const struct result *result, struct stat_style style,
                    const char *separator);
void stat_write_json(FILE *stream, const struct result *result, struct stat_style style);

/* One line on whether the counts repeat, and a line for each further reason why not. */
void stat_write_verdict(FILE *stream, const struct result *result, const char *prefix);

/* Whether that has anything to warn of. */
bool stat_needs_verdict(const struct result *result);

/* A line each on what was left out, a shell, a failed command and events that need hardware. */
void stat_write_notes(FILE *stream, const struct result *result);
