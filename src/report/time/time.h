/* The reports of `steady time`: its own for the terminal, and hyperfine's exports. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "result/result.h"
#include "stats/summary.h"

enum time_unit {
    TIME_UNIT_AUTO,
    TIME_UNIT_MICROSECOND,
    TIME_UNIT_MILLISECOND,
    TIME_UNIT_SECOND,
};

enum time_order {
    TIME_ORDER_AUTO, /* the summary by time, and tables as given */
    TIME_ORDER_COMMAND,
    TIME_ORDER_TIME,
};

struct time_report {
    const struct result **results; /* one or more, each with a run */
    size_t count;
    bool has_reference; /* the first result is the yardstick, rather than the fastest */
    enum time_unit unit;
    enum time_order order;
};

void time_write_text(FILE *stream, const struct time_report *report);
void time_write_json(FILE *stream, const struct time_report *report);
void time_write_csv(FILE *stream, const struct time_report *report);
void time_write_markdown(FILE *stream, const struct time_report *report);
void time_write_asciidoc(FILE *stream, const struct time_report *report);
void time_write_orgmode(FILE *stream, const struct time_report *report);

/* The caveats alone, for when the text report is not shown. */
void time_write_caveats(FILE *stream, const struct time_report *report);
