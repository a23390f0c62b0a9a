/* Where the counts of one exact run went.
 *
 * A cost is an array with one number for each event. Self costs add up to the total, by function,
 * by line and by node alike. Functions are sorted by their first self cost, largest first, and all
 * orders repeat from run to run. A profile owns all that it points to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "result/result.h"

/* Names can repeat, as those of static functions do. To match functions between builds, add up by
 * name: it holds no address unless the object has no symbol for the function. */
struct profile_function {
    const char *name;   /* demangled; "lua+0x1a40" without a symbol */
    const char *object; /* the path of the program or library, or "[jit]" */
    const char *file;   /* null if unknown, or if lines were not asked for */
    unsigned line;
    uint64_t calls; /* this and `inclusive` are 0 in a flat profile */
    uint64_t *self;
    uint64_t *inclusive; /* while it was on the stack, however many times */
};

/* Inlined code keeps its own file and line, and belongs to the function that it was inlined in. */
struct profile_line {
    uint32_t function;
    const char *file; /* or null */
    unsigned line;    /* or 0 */
    uint64_t *self;
};

/* A recursive call has a count but no cost: the outermost call bears it. */
struct profile_call {
    uint32_t caller, callee;
    const char *file;
    unsigned line;
    uint64_t count;
    uint64_t *inclusive;
};

#define PROFILE_ROOT UINT32_MAX

/* One call stack. A node comes after its parent, and no two siblings have the same function. */
struct profile_node {
    uint32_t parent; /* or PROFILE_ROOT */
    uint32_t function;
    uint64_t *self, *inclusive;
};

struct profile {
    struct result result; /* the command, events and caveats; its one run holds the totals */
    bool has_calls;       /* without them, each function is one node under the root */
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_line) lines; /* by function, file and line */
    VECTOR(struct profile_call) calls; /* by caller, file, line and callee */
    VECTOR(struct profile_node) nodes;
    struct obstack *storage;
};

static inline uint64_t profile_total(const struct profile *profile, size_t event)
{
    return profile->result.runs.items[0].values[event].count;
}

/* An empty profile, which takes `result`. */
struct profile *profile_create(struct result result);
void profile_free(struct profile *profile);

/* Storage that lasts as long as the profile: a cost of zeroes, and a copy of a text. */
uint64_t *profile_new_cost(struct profile *profile);
const char *profile_keep_text(struct profile *profile, const char *text);

void profile_add_cost(const struct profile *profile, uint64_t *sum, const uint64_t *cost);

/* Given functions, and lines, calls and nodes in any order (parents first) and with repeats: merges
 * and sorts them, and works out the costs of functions and the inclusive costs of nodes. */
void profile_finish(struct profile *profile);
