/* Lines and tables of plain text, which a *medium* draws: the terminal, Markdown or HTML. A report
 * that is made of them is written once for all three. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/alloc.h"

struct comparison;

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
    uint64_t link; /* to a part of the same page, or 0 */
};

struct table {
    /* A letter for each column: a 'n'umber, a few 'w'ords, longer 't'ext, a name in the user's
     * 'c'ode, or a line of 's'ource. */
    const char *kinds;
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
struct medium html_medium(void);

struct outline {
    FILE *stream;
    const struct medium *medium;
};

#define ADD_CELL(table, tone, ...)                                                                 \
    VECTOR_PUSH(&(table)->cells, (struct cell){xasprintf(__VA_ARGS__), tone, 0})

struct table start_table(const char *kinds, const char *const *headings);

/* Draws the table, unless it is empty, and frees it. */
void finish_table(const struct outline *outline, struct table *table);

/* Takes `text`. */
void outline_line(const struct outline *outline, enum tone tone, char *text);
