/* A close look at one function, in one profile or in two: its callers, its callees, its source or
 * its instructions, each with its costs. An annotation owns all that it points to. */
#pragma once

#include "result/profile.h"
#include "result/sides.h"

enum annotation_kind {
    ANNOTATION_CALLERS,
    ANNOTATION_CALLEES,
    ANNOTATION_SOURCE,
    ANNOTATION_ASSEMBLY,
    ANNOTATION_KINDS,
};

/* Patterns for the functions that the user wants to see; or nulls. */
struct annotation_wishes {
    const char *callers, *source, *assembly;
};

struct annotated_costs {
    uint64_t *self, *inclusive; /* null if the side has nothing in this row */
    uint64_t calls;
};

struct annotated_row {
    struct annotated_costs sides[SIDES];
    char *label; /* the line's number, or the address; or empty */
    char *text;  /* the function, the source or the instruction */
    char *place; /* "parse.c:88", or empty */
    bool is_inlined, follows_gap;
};

struct annotation {
    enum annotation_kind kind;
    char *function;
    char *file;       /* or null */
    const char *note; /* what is amiss, or null */
    bool is_asked;    /* by the user, so that every report shows it */
    bool compares;    /* or else there is only side B */
    bool has_calls;
    size_t event_count;
    const char **events; /* from `costs_keep_name` */
    uint64_t *totals;    /* of side B's run */
    VECTOR(struct annotated_row) rows;
};

typedef VECTOR(struct annotation) annotation_list;

/* Side A's profile may be null, and either function may be. Two profiles have the same events. */
struct annotated_function {
    const char *name;
    struct profile *profiles[SIDES];
    const struct profile_function *functions[SIDES];
};

struct annotation annotation_create(enum annotation_kind kind,
                                    const struct annotated_function *function);

bool annotation_wishes_name(const struct annotation_wishes *wishes,
                            const struct profile_function *function);

/* Adds what the wishes ask of a function. One that has no source lines shows its instructions. */
void annotations_add_wished(annotation_list *list, const struct annotation_wishes *wishes,
                            const struct annotated_function *function);

/* One of the patterns that names no function of either profile, or null. Side A's may be null. */
const char *annotation_unmet_wish(const struct annotation_wishes *wishes,
                                  struct profile *const profiles[SIDES]);

static inline bool annotation_is_wished(const struct annotation_wishes *wishes)
{
    return wishes->callers || wishes->source || wishes->assembly;
}

/* The index of the event, or 0. */
size_t annotation_event(const struct annotation *annotation, const char *name);

void annotation_free(struct annotation *annotation);
void annotations_free(annotation_list *list);
