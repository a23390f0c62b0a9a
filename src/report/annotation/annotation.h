/* Callers, source and assembly with their costs, for profiles and comparisons alike. */
#pragma once

#include "report/medium/medium.h"
#include "result/annotation.h"

struct annotation_style {
    const char *event;        /* that a comparison shows */
    const char *sides[SIDES]; /* their names */
    const char *scope;        /* tells several lists on one page apart; or null */

    /* Only on a page. */
    const annotation_list *linked;
    size_t most_rows; /* with a cost; 0 for all */
};

void annotation_outline_table(const struct outline *outline, const struct annotation *annotation,
                              struct annotation_style style);

/* Those that the user asked for, each under its title. */
void annotations_outline_asked(const struct outline *outline, const annotation_list *list,
                               struct annotation_style style);

/* A section for each function, with views that unfold. */
void annotations_write_html(FILE *stream, const annotation_list *list,
                            struct annotation_style style);

/* For `html_put_link`: to the function's section, or 0 if it has none. */
uint64_t annotations_link(const annotation_list *list, const char *scope, const char *function);
