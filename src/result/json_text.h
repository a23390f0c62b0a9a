#pragma once

#include <jansson.h>

/* A JSON string for bytes from outside, such as a file name. If they are not UTF-8, each byte
 * beyond ASCII becomes '?'. */
json_t *json_text(const char *bytes);
