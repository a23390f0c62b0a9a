/* What a harness reported in one run: a figure for each benchmark. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "base/alloc.h"
#include "base/index_map.h"

struct figure {
    char *name;
    char *failure;      /* or null */
    double ns;          /* for one iteration */
    double allocations; /* likewise; or NAN */
    double forecast_ns; /* likewise, if it was timed within marks too; or 0 */
    size_t repetitions; /* of which those are the means */
};

/* Zeroed memory is empty. */
struct figures {
    VECTOR(struct figure) list;
    const char *prefix; /* for the names that are added next; or null */
    struct index_map names;
};

struct harness_report {
    const char *text;
    size_t length;
    char *const *words; /* of the program that wrote it */
    unsigned cores;
};

/* A name that comes again is a repetition. */
void figures_add(struct figures *figures, const char *name, double ns, double allocations);
void figures_add_both(struct figures *figures, const char *name, double ns, double forecast_ns);
void figures_fail(struct figures *figures, const char *name, const char *reason);
void figures_free(struct figures *figures);

/* One line of UTF-8, which a baseline gives back as it was; allocated. */
char *figures_clean_name(const char *name);

/* For reports in JSON. Calls `read` with each of the documents, which follow one another. Gives
 * null; or what is wrong, allocated. */
char *figures_read_json(const struct harness_report *report, struct figures *figures,
                        void (*read)(json_t *document, struct figures *figures, void *context),
                        void *context);

/* A member of an object; NAN or "" if there is no such thing. */
double member_number(const json_t *object, const char *key);
const char *member_text(const json_t *object, const char *key);
