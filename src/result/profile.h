/* Where the counts of one exact run went.
 *
 * A cost is an array with one number for each event. Self costs add up to the total, by function,
 * by line and by node alike. Functions are sorted by their first self cost, largest first, and all
 * orders repeat from run to run. A profile owns all that it points to. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "protocol/probes.h"
#include "result/result.h"
#include "result/sources.h"

/* A function with all its copies, inlined or not. Names can repeat, as those of static functions
 * do.
 */
struct profile_function {
    const char *name;   /* demangled; "lua+0x1a40" without a symbol */
    const char *symbol; /* mangled, or else the name */
    const char *import; /* what some caller names it, if that differs; or null */
    const char *object; /* the path of the program or library, or "[jit]" */
    const char *file;   /* null if unknown, or if lines were not asked for */
    const char *unit;   /* that, or else what the symbol table says of a static function; or null */
    unsigned line;
    bool is_inlined; /* in some copy that ran; those have no `calls` */
    bool is_own;     /* the user's code, and no library's */
    uint64_t calls;  /* this and `inclusive` are 0 in a flat profile */
    uint64_t *self;
    uint64_t *inclusive;       /* while it was on the stack, however many times */
    uint64_t *least_inclusive; /* what its calls prove, for when stacks were cut; or null */
};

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
    const char
        *import;     /* the callee as the caller names it, "strlen" for "__strlen_avx2"; or null */
    bool is_inlined; /* so it has a cost but no count */
    bool is_linkage; /* of a stub or the lazy binder, on the way to another call of this site */
};

/* One that ran, in a file. */
struct profile_instruction {
    uint64_t address;
    uint32_t host;     /* the function that was compiled */
    uint32_t function; /* that, or the innermost that is inlined there */
    const char *file;
    unsigned line;
    uint8_t code[MAX_INSTRUCTION_BYTES];
    const char *callee; /* or null */
    uint64_t calls;
    uint64_t *self, *inclusive;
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
    uint64_t *cut_cost;   /* of the stacks that lack their outer callers; null if none does */
    VECTOR(struct profile_function) functions;
    VECTOR(struct profile_line) lines; /* by function, file and line */
    VECTOR(struct profile_call) calls; /* by caller, file, line and callee */
    VECTOR(struct profile_node) nodes;
    VECTOR(struct profile_instruction) instructions; /* by host and address; only if asked for */
    struct sources sources;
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

static inline const char *profile_callee_name(const struct profile *profile,
                                              const struct profile_call *call)
{
    return call->import ?: profile->functions.items[call->callee].name;
}

/* Given functions, and lines, calls and nodes in any order (parents first) and with repeats: merges
 * and sorts them, and works out the costs of functions and the inclusive costs of nodes. */
void profile_finish(struct profile *profile);
