/* YAML with line numbers, for suites and baselines. Every scalar is text, so `1` and "1" are alike.
 *
 * A reader keeps its first problem, and its functions then give harmless values. So callers read
 * on, and look at `problem` once. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <yaml.h>

#include "base/error.h"

enum {
    YAML_MOST_DEPTH = 16,
    YAML_MOST_VALUES = 2000000,
    YAML_MOST_ANCHORS = 1000,
};

struct yaml_reader {
    yaml_document_t document;
    char *problem; /* "line N: ...", allocated; or null */
};

/* The whole file, allocated. One that cannot be read, or is too large, is fatal; `kind` names it.
 */
char *yaml_slurp(const char *path, const char *kind, size_t most_bytes, size_t *length);

/* Gives the root, or null. An alias shares its anchor's node, so the tree may have cycles. */
yaml_node_t *yaml_open(struct yaml_reader *reader, const char *text, size_t length,
                       bool allows_aliases);

/* The same from a stream, which it closes. */
char *yaml_slurp_stream(FILE *file, const char *path, const char *kind, size_t most_bytes,
                        size_t *length);

typedef void yaml_item_reader(struct yaml_reader *reader, yaml_node_t *item, void *context);

/* As `yaml_open` without aliases, for a long list under the root's `key`. That list stays empty:
 * each item is a document of its own, which lasts for one call of `read`. The first problem in an
 * item is left in `item_problem`, for the caller to weigh against those of the rest. */
yaml_node_t *yaml_open_list(struct yaml_reader *reader, const char *text, size_t length,
                            const char *key, yaml_item_reader *read, void *context,
                            char **item_problem);

/* Gives `problem`. */
char *yaml_close(struct yaml_reader *reader);

void yaml_complain(struct yaml_reader *reader, const yaml_node_t *node, const char *format, ...)
    PRINTF_LIKE(3);

static inline size_t yaml_line(const yaml_node_t *node)
{
    return node->start_mark.line + 1;
}

/* These complain, naming `what`, of a node of another kind or with over `most` members; and of a
 * repeated key. A null node, which stands for one that is absent, is empty. */
size_t yaml_list_size(struct yaml_reader *reader, yaml_node_t *node, const char *what, size_t most);
size_t yaml_map_size(struct yaml_reader *reader, yaml_node_t *node, const char *what, size_t most);
const char *yaml_text(struct yaml_reader *reader, yaml_node_t *node, const char *what);
uint64_t yaml_count(struct yaml_reader *reader, yaml_node_t *node, const char *what);

/* Only below a size given above. */
yaml_node_t *yaml_item(struct yaml_reader *reader, yaml_node_t *list, size_t index);
yaml_node_t *yaml_key(struct yaml_reader *reader, yaml_node_t *map, size_t index);
yaml_node_t *yaml_value(struct yaml_reader *reader, yaml_node_t *map, size_t index);

/* The value of `key`, or null; the second complains if there is none. */
yaml_node_t *yaml_find(struct yaml_reader *reader, yaml_node_t *map, const char *key);
yaml_node_t *yaml_need(struct yaml_reader *reader, yaml_node_t *map, const char *key);

/* Writes `document` in block style, but the values of `flow_keys`, which end in a null, and lists
 * of numbers on one line. */
void yaml_write(FILE *stream, json_t *document, const char *const *flow_keys);
