/* What each function and call cost in one event at one seed, by name, so that two builds can be
 * matched. It is all of a profile that a suite keeps. Every text is from `costs_keep_name`. */
#pragma once

#include "result/profile.h"
#include "result/sides.h"

struct function_cost {
    const char *name;
    uint64_t cost;
    uint64_t calls; /* these three only beside an inclusive cost */
    bool is_own;
    bool is_inlined; /* in some copy, so `calls` is not all */
};

typedef VECTOR(struct function_cost) function_costs;

/* Calls within libraries are left out. */
enum call_kind {
    CALL_OWN,
    CALL_LIBRARY,
    CALL_THROUGH_LIBRARY, /* which calls the user's code in turn */
    CALL_BACK,            /* from a library */
};

/* In that order, and then a null. */
extern const char *const call_kind_names[];

/* The calls of one function from one line. */
struct call_cost {
    const char *caller, *callee;
    const char *place; /* "parse.c:88", or empty */
    enum call_kind kind;
    bool is_inlined; /* so it has no count */
    uint64_t count, cost;
};

/* Each list is in order of names. */
struct cost_table {
    const char *event;
    uint64_t seed, total;
    function_costs functions;  /* by their own cost */
    uint64_t unlisted;         /* the most that a missing function can have cost */
    function_costs inclusives; /* none in a table that was stored */
    uint64_t unlisted_inclusive;
    bool has_calls; /* which the tables of older baselines lack, as they lack inlined functions */
    VECTOR(struct call_cost) calls;
    uint64_t
        unlisted_call; /* the most that the calls between two missing functions can have cost */
};

typedef VECTOR(struct cost_table) cost_tables;

/* One lasting copy of each name serves all benchmarks. */
const char *costs_keep_name(const char *name);

/* For each function of a profile, a name that another build may share; free the array. Two that
 * have one name become "step (in reader.c)". Code without a symbol goes by its address, which means
 * nothing in another build, so unless `keeps_addresses` it is named by its file, and a
 * compiler's clone by its original. */
const char **costs_name_functions(const struct profile *profile, bool keeps_addresses);

/* Whether they are equal, or one lacks only the other's "(in ...)". */
bool costs_names_agree(const char *one, const char *other);

/* Of each list, the table keeps the `most` largest; of own costs, only those over `least`. */
struct cost_limits {
    size_t most;
    uint64_t least;
};

struct cost_table costs_from_profile(const struct profile *profile, const char *const *names,
                                     size_t event, struct cost_limits limits);

/* Makes copies in which functions are told apart only where both tables do so. */
void costs_match(const struct cost_table *const tables[SIDES], struct cost_table matched[SIDES]);

void costs_sort(struct cost_table *table);
const struct cost_table *costs_find(const cost_tables *tables, const char *event);
int costs_order_calls(const struct call_cost *one, const struct call_cost *other);

/* A flat profile, for a flame graph. */
struct profile *costs_to_profile(const struct cost_table *table);
void costs_free_table(struct cost_table *table);
void costs_free(cost_tables *tables);
