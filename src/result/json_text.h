/* Text from outside, as JSON strings. */
#pragma once

#include <jansson.h>

/* A JSON string for bytes from outside, such as a file name. If they are not UTF-8, each byte
 * beyond ASCII becomes '?'. */
json_t *json_text(const char *bytes);

/* The same as plain text, allocated. */
char *text_as_utf8(const char *bytes);

/* Sets a member whose name is such bytes, and takes `value`. */
void json_set_member(json_t *object, const char *name, json_t *value);
