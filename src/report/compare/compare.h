/* The reports of `steady compare` and `steady check`. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "result/comparison.h"

void compare_write_text(FILE *stream, const struct comparison_report *report);
void compare_write_markdown(FILE *stream, const struct comparison_report *report);
void compare_write_html(FILE *stream, const struct comparison_report *report);

/* Our own layout, which docs/reference/reports.md describes. */
void compare_write_json(FILE *stream, const struct comparison_report *report);
json_t *compare_to_json(const struct comparison *comparison);

/* For tools that keep a history. They get values, not changes: of each benchmark as it is now, or
 * of both commands. */
void compare_write_bencher(FILE *stream, const struct comparison_report *report);
void compare_write_bencher_1(FILE *stream, const struct comparison_report *report);
void compare_write_github(FILE *stream, const struct comparison_report *report);
void compare_write_lnt(FILE *stream, const struct comparison_report *report);
void compare_write_lit(FILE *stream, const struct comparison_report *report);
