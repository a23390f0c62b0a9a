/* Sums a profile into the rows that its reports list. */
#include "report/profile/profile.h"

#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/index_map.h"

static struct profile_row *line_row(struct profile *profile, profile_rows *rows,
                                    struct index_map *indexes, struct profile_line line)
{
    uint32_t index = index_map_intern(indexes, (uint64_t)line.function << 32 | line.line,
                                      line.file ? fingerprint_add_text(0, line.file) : 0);

    if (index == rows->count)
        VECTOR_PUSH(rows, (struct profile_row){&profile->functions.items[line.function], line.file,
                                               line.line, line.self ?: profile_new_cost(profile),
                                               profile_new_cost(profile)});
    return &rows->items[index];
}

static void add_lines(struct profile *profile, profile_rows *rows)
{
    struct index_map indexes = {0};

    for (size_t i = 0; i < profile->lines.count; i++) {
        const struct profile_line *line = &profile->lines.items[i];

        profile_add_cost(profile, line_row(profile, rows, &indexes, *line)->inclusive, line->self);
    }
    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct profile_call *call = &profile->calls.items[i];
        struct profile_line site = {call->caller, call->file, call->line, NULL};

        profile_add_cost(profile, line_row(profile, rows, &indexes, site)->inclusive,
                         call->inclusive);
    }
    index_map_free(&indexes);
}

static void add_functions(const struct profile *profile, profile_rows *rows)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];

        VECTOR_PUSH(rows, (struct profile_row){function, function->file, function->line,
                                               function->self, function->inclusive});
    }
}

static int order_rows(const void *left, const void *right, void *by_inclusive)
{
    const struct profile_row *one = left, *other = right;
    uint64_t one_cost = *(bool *)by_inclusive ? one->inclusive[0] : one->self[0];
    uint64_t other_cost = *(bool *)by_inclusive ? other->inclusive[0] : other->self[0];

    if (one_cost != other_cost)
        return one_cost > other_cost ? -1 : 1;
    if (one->function != other->function)
        return one->function < other->function ? -1 : 1;
    return strcmp(one->file ?: "", other->file ?: "") ?: (int)one->line - (int)other->line;
}

static bool has_cost(const struct profile *profile, const struct profile_row *row)
{
    for (size_t event = 0; event < profile->result.events.count; event++)
        if (row->self[event] || row->inclusive[event])
            return true;
    return false;
}

profile_rows profile_rows_create(struct profile *profile, struct profile_style style)
{
    profile_rows rows = {0};
    size_t kept = 0;

    if (style.by_line)
        add_lines(profile, &rows);
    else
        add_functions(profile, &rows);
    for (size_t i = 0; i < rows.count; i++)
        if (has_cost(profile, &rows.items[i]) &&
            (rows.items[i].function->is_own || !style.only_own))
            rows.items[kept++] = rows.items[i];
    rows.count = kept;
    if (kept)
        qsort_r(rows.items, kept, sizeof *rows.items, order_rows, &style.by_inclusive);
    return rows;
}

annotation_list profile_wished_annotations(struct profile *profile, const char *const *names,
                                           const struct annotation_wishes *wishes)
{
    annotation_list list = {0};

    for (size_t i = 0; i < profile->functions.count; i++)
        annotations_add_wished(&list, wishes,
                               &(struct annotated_function){names[i],
                                                            {NULL, profile},
                                                            {NULL, &profile->functions.items[i]}});
    return list;
}

const char *profile_total_remark(const struct result_event *event)
{
    if (strstr(event->name, "peak"))
        return "added up over processes";
    return event->simulated ? "simulated" : NULL;
}

char *profile_cut_note(const struct profile *profile)
{
    if (!profile->cut_cost)
        return NULL;
    return xasprintf(
        "%.2f%% ran on rare call stacks, whose outer callers were left out. Inlined and "
        "JIT functions may have that much more inclusive cost than is shown.",
        profile_percent(profile, profile->cut_cost[0]));
}
