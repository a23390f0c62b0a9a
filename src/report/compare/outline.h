/* What a comparison's report says, once for the terminal, Markdown and HTML. A medium draws the
 * parts, all of which are plain text. */
#pragma once

#include <stdio.h>

#include "result/comparison.h"

enum tone {
    TONE_PLAIN,
    TONE_FAINT,
    TONE_GOOD,
    TONE_BAD,
    TONE_WARNING,
};

struct cell {
    char *text;
    enum tone tone;
};

struct table {
    const char *kinds; /* a letter for each column: 'n'umber, 'w'ords, or 'c'ode from the user */
    size_t columns;
    VECTOR(struct cell) cells; /* by row; the first has the headings */
};

struct medium {
    bool verdict_comes_first;
    void (*verdict)(FILE *stream, enum tone tone, const char *text);
    void (*heading)(FILE *stream, const char *code);
    void (*line)(FILE *stream, enum tone tone, const char *text, const char *code); /* or null */
    void (*verbatim)(FILE *stream, const char *text);
    void (*table)(FILE *stream, const struct table *table);
    void (*pictures)(FILE *stream, const struct comparison *comparison); /* or null */
    size_t most_rows, most_details; /* of a suite's benchmarks; 0 for all */
};

/* It draws one report only. */
struct medium text_medium(void);

void compare_outline(FILE *stream, const struct comparison_report *report,
                     const struct medium *medium);
