/* The phrases and tables that the outlines of comparisons and of histories share. */
#pragma once

#include "report/compare/outline.h"

struct phrase {
    char text[128];
};

struct outline {
    FILE *stream;
    const struct medium *medium;
};

#define ADD_CELL(table, tone, ...)                                                                 \
    VECTOR_PUSH(&(table)->cells, (struct cell){xasprintf(__VA_ARGS__), tone})

#define PHRASE(phrase, ...) snprintf((phrase).text, sizeof(phrase).text, __VA_ARGS__)

int percent_decimals(double share);
struct phrase percent(double share, bool has_sign);
struct phrase number_phrase(double value, bool is_metric);

struct table start_table(const char *kinds, const char *const *headings);

/* Draws the table, unless it is empty, and frees it. */
void finish_table(const struct outline *outline, struct table *table);

/* Takes `text`. */
void outline_line(const struct outline *outline, enum tone tone, char *text);
void outline_functions(const struct outline *outline, const struct function_changes *functions,
                       const char *before, const char *after);
void outline_differences(const struct outline *outline, const string_list *differences);
