#include "compare/annotate.h"

#include <stdlib.h>
#include <string.h>

#include "compare/function_changes.h"

struct annotating {
    struct comparison *comparison;
    struct profile *profiles[SIDES];
    const char **names[SIDES];
};

void annotate_keep_sources(struct profile *profile)
{
    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];

        if (function->is_own && function->file)
            sources_get(&profile->sources, function->file, function->object);
    }
}

/* Of several that go by the name, the costliest. */
static struct annotated_function find_function(const struct annotating *annotating,
                                               const char *name)
{
    struct annotated_function found = {.name = name};

    for (enum side side = SIDE_A; side < SIDES; side++) {
        found.profiles[side] = annotating->profiles[side];
        for (size_t i = 0; found.profiles[side] && i < found.profiles[side]->functions.count &&
                           !found.functions[side];
             i++)
            if (costs_names_agree(name, annotating->names[side][i]))
                found.functions[side] = &found.profiles[side]->functions.items[i];
    }
    return found;
}

static const struct annotation *find_annotation(const struct comparison *comparison,
                                                const char *function, enum annotation_kind kind)
{
    for (size_t i = 0; i < comparison->annotations.count; i++) {
        const struct annotation *annotation = &comparison->annotations.items[i];

        if (annotation->kind == kind && strcmp(annotation->function, function) == 0)
            return annotation;
    }
    return NULL;
}

static void add_wished(const struct annotating *annotating, const struct annotation_wishes *wishes)
{
    struct comparison *comparison = annotating->comparison;
    const char *unmet = annotation_unmet_wish(wishes, annotating->profiles);
    struct index_map done = {0};

    for (int side = SIDE_B; side >= SIDE_A && annotating->profiles[side]; side--)
        for (size_t i = 0; i < annotating->profiles[side]->functions.count; i++) {
            const char *name = annotating->names[side][i];
            size_t done_count = done.count;

            if (!annotation_wishes_name(wishes, &annotating->profiles[side]->functions.items[i]) ||
                index_map_intern(&done, (uintptr_t)name, 0) < done_count)
                continue;

            struct annotated_function function = find_function(annotating, name);

            if (side == SIDE_B || !function.functions[SIDE_B])
                annotations_add_wished(&comparison->annotations, wishes, &function);
        }
    if (unmet)
        VECTOR_PUSH(&comparison->warnings,
                    xasprintf("no function '%s' ran, so it cannot be shown", unmet));
    index_map_free(&done);
}

static void add_cause(const struct annotating *annotating, const struct cause *cause, bool has_page)
{
    struct comparison *comparison = annotating->comparison;
    struct annotated_function function = find_function(annotating, cause->function);

    if (!function.functions[SIDE_A] && !function.functions[SIDE_B])
        return;
    for (enum annotation_kind kind = 0; kind < ANNOTATION_KINDS; kind++)
        if ((has_page || (kind == ANNOTATION_SOURCE && !cause->callee)) &&
            !find_annotation(comparison, cause->function, kind))
            VECTOR_PUSH(&comparison->annotations, annotation_create(kind, &function));
}

void annotate_comparison(struct comparison *comparison, const struct annotation_request *request,
                         bool keeps_addresses)
{
    struct annotating annotating = {.comparison = comparison};

    for (enum side side = SIDE_A; side < SIDES; side++)
        if ((annotating.profiles[side] = comparison->sides[side].profile))
            annotating.names[side] =
                costs_name_functions(annotating.profiles[side], keeps_addresses);
    add_wished(&annotating, &request->wishes);
    for (size_t i = 0; i < comparison->changes.count; i++) {
        const struct event_change *change = &comparison->changes.items[i];

        if (!change_has_direction(change))
            continue;

        struct function_changes found = function_changes_find(comparison, change->event->name);

        for (size_t cause = 0; cause < found.causes.count; cause++)
            add_cause(&annotating, &found.causes.items[cause], request->has_page);
        function_changes_free(&found);
    }
    free(annotating.names[SIDE_A]);
    free(annotating.names[SIDE_B]);
}

static const char *most_changed_line(const struct annotation *source, size_t event, bool has_grown)
{
    const char *place = "";
    int64_t most = 0;

    for (size_t i = 0; i < source->rows.count; i++) {
        const struct annotated_row *row = &source->rows.items[i];
        const uint64_t *a = row->sides[SIDE_A].self, *b = row->sides[SIDE_B].self;
        int64_t change = (int64_t)((b ? b[event] : 0) - (a ? a[event] : 0)) * (has_grown ? 1 : -1);

        if (change > most) {
            most = change;
            place = row->place;
        }
    }
    return costs_keep_name(place);
}

void annotate_place_causes(struct comparison *comparison)
{
    for (size_t i = 0; i < comparison->functions.causes.count; i++) {
        struct cause *cause = &comparison->functions.causes.items[i];
        const struct annotation *source =
            find_annotation(comparison, cause->function, ANNOTATION_SOURCE);

        if (!cause->callee && source && source->compares)
            cause->place =
                most_changed_line(source, annotation_event(source, comparison->functions.event),
                                  cause->cost[SIDE_B] > cause->cost[SIDE_A]);
    }
}
