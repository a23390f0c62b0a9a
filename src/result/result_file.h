/* A result as JSON, which docs/reference/results.md describes. Readers ignore keys that they do not
 * know, so adding one needs no new version. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "result/result.h"

enum {
    RESULT_FORMAT_VERSION = 1,
};

json_t *result_to_json(const struct result *result);
json_t *result_facts_to_json(const result_facts *facts);
json_t *result_cycle_parts_to_json(const struct result_run *run); /* or null */
json_t *result_caveats_to_json(const struct result *result);
void result_write(const struct result *result, FILE *stream);

/* Gives null; or what is wrong, allocated, and then `result` is empty. */
char *result_from_json(struct result *result, json_t *document);

/* A file that cannot be read, or is not a result, is fatal. */
struct result result_load(const char *path);

/* The same in two steps. The first skips a byte-order mark, and the second closes the file. */
FILE *result_open(const char *path);
struct result result_read(FILE *file, const char *path);
