/* What each function cost in one event at one seed, by name, so that two builds can be matched. It
 * is all of a profile that a suite keeps. */
#pragma once

#include "result/profile.h"

struct function_cost {
    const char *name; /* from `costs_keep_name` */
    uint64_t cost;
};

struct cost_table {
    const char *event; /* likewise */
    uint64_t seed, total;
    uint64_t unlisted;                      /* the most that a missing function can have cost */
    VECTOR(struct function_cost) functions; /* in order of name */
};

typedef VECTOR(struct cost_table) cost_tables;

/* One lasting copy of each name serves all benchmarks. */
const char *costs_keep_name(const char *name);

/* Keeps the `most` largest that cost over `least`. Code without a symbol goes by its address, which
 * means nothing in another build, so unless `keeps_addresses` it is added up by file. */
struct cost_table costs_from_profile(const struct profile *profile, size_t event, size_t most,
                                     uint64_t least, bool keeps_addresses);

void costs_sort(struct cost_table *table);
const struct cost_table *costs_find(const cost_tables *tables, const char *event);

/* A flat profile, for a flame graph. */
struct profile *costs_to_profile(const struct cost_table *table);
void costs_free(cost_tables *tables);
