/* The text of source files, each as it was when it was first asked for. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/index_map.h"

struct source {
    char *text;
    VECTOR(const char *) lines; /* none if it cannot be read */
    uint64_t fingerprint;
    bool is_newer; /* than the program, so its lines may have moved */
};

/* Zeroed memory is empty. */
struct sources {
    struct index_map indexes;
    VECTOR(struct source *) files;
};

/* `program` is the path of what was built from it. */
const struct source *sources_get(struct sources *sources, const char *path, const char *program);
void sources_free(struct sources *sources);

/* Lines count from 1. Null if there is no such line. */
static inline const char *source_line_text(const struct source *source, unsigned line)
{
    return line - 1 < source->lines.count ? source->lines.items[line - 1] : NULL;
}
