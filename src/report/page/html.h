/* The parts that every HTML page has. A page is one file, which loads nothing. */
#pragma once

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>

/* Writes all up to the body's content, with the common style. `title` is plain text. */
void html_begin_page(FILE *stream, const char *title);
void html_end_page(FILE *stream);

/* Writes plain text, for an element or a quoted attribute. */
void html_put_text(FILE *stream, const char *text);

/* Writes plain text as a link to the element whose id is HTML_ID of `link`; 0 makes no link. */
#define HTML_ID "f%016" PRIx64
void html_put_link(FILE *stream, uint64_t link, const char *text);

/* Writes a script element of type application/json, and releases `value`. */
void html_put_json(FILE *stream, json_t *value);
