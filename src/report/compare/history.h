/* The reports of `steady history`. */
#pragma once

#include <jansson.h>

#include "report/compare/outline.h"
#include "result/history.h"

void history_write_text(FILE *stream, const struct history *history);
void history_write_html(FILE *stream, const struct history *history);
void history_write_json(FILE *stream, const struct history *history);
json_t *history_to_json(const struct history *history);

/* The parts of the first two. */
void history_outline_verdict(FILE *stream, const struct history *history,
                             const struct medium *medium);
void history_outline_body(FILE *stream, const struct history *history, const struct medium *medium);
