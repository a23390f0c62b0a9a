/* The stored counts of a suite, which docs/reference/baselines.md describes; and a shard's part of
 * them, which has the same layout. Readers ignore keys that they do not know. */
#pragma once

#include <stdio.h>

#include "base/index_map.h"
#include "result/comparison.h"

#define BASELINE_INLINED "inlined" /* in place of a call's count */
#define BASELINE_FORMAT "steady-baseline"
#define SHARD_FORMAT "steady-shard"

enum {
    BASELINE_FORMAT_VERSION = 1,
    BASELINE_MOST_BYTES = 512 << 20,
};

struct baseline_entry {
    char *name;
    char *failure; /* only in a shard; `measurement` is then empty */
    struct measurement measurement;
    char *commit; /* what was checked out when it was measured, or null */
};

struct baseline {
    unsigned model;
    size_t shard, shards; /* from 1; both 0 in a baseline proper */
    char *plan;           /* of a shard: a fingerprint of all that shards must agree on */
    bool is_native;
    char *commit;  /* of the last update, or null */
    char *failure; /* of a revision in a history that does not build, or null */
    VECTOR(struct baseline_entry) entries;
    struct index_map names; /* of a file that was read */
};

/* Gives null; or what is wrong and on which line, allocated, and then `baseline` is empty. */
char *baseline_parse(struct baseline *baseline, const char *format, const char *text,
                     size_t length);

/* Sorts the entries by name. */
void baseline_write(struct baseline *baseline, FILE *stream);

/* Or null. */
struct baseline_entry *baseline_find(struct baseline *baseline, const char *name);
void baseline_free(struct baseline *baseline);
