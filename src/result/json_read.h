/* Reads JSON from outside in memory that is bounded by its size. */
#pragma once

#include <jansson.h>
#include <stdio.h>

enum {
    JSON_MOST_BYTES = 512 << 20
};

/* `flags` are those of `json_loadf`. Gives the value; or null, and sets `problem`, allocated. */
json_t *json_read(FILE *file, size_t flags, char **problem);
