/* The reports of `steady profile`. Where a format has room for one event, it shows the first. */
#pragma once

#include <stdio.h>

#include "result/annotation.h"

struct profile_style {
    bool by_line;
    bool by_inclusive; /* the order of the rows */
    bool only_own;     /* the user's code */
    size_t most_rows;
    struct annotation_wishes wishes; /* in place of the rows, if there are any */
};

/* A function, or one of its lines. A line's inclusive cost is its own and that of its calls. */
struct profile_row {
    const struct profile_function *function;
    const char *file;
    unsigned line;
    const uint64_t *self;
    uint64_t *inclusive;
};

typedef VECTOR(struct profile_row) profile_rows;

/* All rows that have a cost, in order. Free `items`. */
profile_rows profile_rows_create(struct profile *profile, struct profile_style style);

/* `names` are from `costs_name_functions`. */
annotation_list profile_wished_annotations(struct profile *profile, const char *const *names,
                                           const struct annotation_wishes *wishes);

/* For a row that names the function's object as well. */
static inline const char *profile_row_name(const struct profile *profile, const char *const *names,
                                           const struct profile_function *function)
{
    return function->is_own && function->unit ? names[function - profile->functions.items]
                                              : function->name;
}

/* What a reader must know of an event's total, or null. */
const char *profile_total_remark(const struct result_event *event);

/* A sentence on the stacks that were cut, allocated; or null. */
char *profile_cut_note(const struct profile *profile);

void profile_write_text(FILE *stream, struct profile *profile, struct profile_style style);
void profile_write_html(FILE *stream, struct profile *profile,
                        const struct annotation_wishes *wishes);
void profile_write_callgrind(FILE *stream, const struct profile *profile);
void profile_write_folded(FILE *stream, const struct profile *profile);

static inline double profile_percent(const struct profile *profile, uint64_t first_cost)
{
    return first_cost ? 100.0 * (double)first_cost / (double)profile_total(profile, 0) : 0;
}
