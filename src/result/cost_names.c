/* Names by which the functions of two builds are matched. */
#include "result/costs.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/index_map.h"
#include "symbols/names.h"

#define QUALIFIER " (in "

const char *costs_keep_name(const char *name)
{
    static struct index_map indexes;
    static VECTOR(char *) names;
    uint32_t index = index_map_intern(&indexes, fingerprint_add_text(0, name), 0);

    if (index == names.count)
        VECTOR_PUSH(&names, xstrdup(name));
    return names.items[index];
}

/* Two builds of a program may have different names. */
static const char *lasting_object(const struct profile_function *function)
{
    const char *object = basename(function->object);

    return strstr(object, ".so") || *object == '[' ? object : "a program";
}

static const char *home_of(const struct profile_function *function)
{
    return function->unit && (function->is_own || function->is_inlined) ? function->unit
                                                                        : lasting_object(function);
}

static const char *last_parts(const char *path, unsigned count)
{
    const char *start = strchr(path, 0);

    while (start > path && (start[-1] != '/' || --count))
        start--;
    return start;
}

static size_t count_homes(const struct profile_function *const *group, size_t count, unsigned parts)
{
    struct index_map homes = {0};

    for (size_t i = 0; i < count; i++)
        index_map_intern(&homes, fingerprint_add_text(0, last_parts(home_of(group[i]), parts)), 0);
    count = homes.count;
    index_map_free(&homes);
    return count;
}

/* Each gets as much of its path as tells it from the others. */
static void name_group(const struct profile *profile, const struct profile_function *const *group,
                       size_t count, const char **names)
{
    size_t homes = count > 1 ? count_homes(group, count, UINT32_MAX) : 1;
    unsigned parts = 1;

    while (homes > 1 && count_homes(group, count, parts) < homes)
        parts++;
    for (size_t i = 0; i < count; i++) {
        char *name = homes > 1 ? xasprintf("%s" QUALIFIER "%s)", group[i]->name,
                                           last_parts(home_of(group[i]), parts))
                               : xstrdup(group[i]->name);

        names[group[i] - profile->functions.items] = costs_keep_name(name);
        free(name);
    }
}

static int order_by_name(const void *left, const void *right)
{
    const struct profile_function *const *one = left, *const *other = right;

    return strcmp((*one)->name, (*other)->name);
}

/* One build may have `f.constprop.0` where the other has `f`. Copies that ran side by side may call
 * each other, so they stay apart. */
static void name_lone_clones(const struct profile *profile, const char **names)
{
    size_t count = profile->functions.count;
    const char **originals = xcalloc(count + 1, sizeof *originals);
    size_t *copies = xcalloc(count + 1, sizeof *copies);
    struct index_map indexes = {0};

    for (size_t i = 0; i < count; i++) {
        const struct profile_function *function = &profile->functions.items[i];
        char *original = function->symbol ? name_of_original(function->symbol) : NULL;

        originals[i] = costs_keep_name(original ?: function->name);
        copies[index_map_intern(&indexes, (uintptr_t)originals[i], 0)]++;
        free(original);
    }
    for (size_t i = 0; i < count; i++)
        if (names[i] == costs_keep_name(profile->functions.items[i].name) &&
            copies[index_map_intern(&indexes, (uintptr_t)originals[i], 0)] == 1)
            names[i] = originals[i];
    index_map_free(&indexes);
    free(copies);
    free(originals);
}

const char **costs_name_functions(const struct profile *profile, bool keeps_addresses)
{
    const char **names = xcalloc(profile->functions.count + 1, sizeof *names);
    VECTOR(const struct profile_function *) named = {0};
    char unnamed[300];

    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];

        if (keeps_addresses || fnmatch("*+0x+([[:xdigit:]])", function->name, FNM_EXTMATCH) != 0) {
            VECTOR_PUSH(&named, function);
            continue;
        }
        snprintf(unnamed, sizeof unnamed, "(unnamed, in %s)", lasting_object(function));
        names[i] = costs_keep_name(unnamed);
    }
    if (named.count)
        qsort(named.items, named.count, sizeof(const struct profile_function *), order_by_name);
    for (size_t first = 0, end = 0; first < named.count; first = end) {
        while (end < named.count && order_by_name(&named.items[first], &named.items[end]) == 0)
            end++;
        name_group(profile, &named.items[first], end - first, names);
    }
    if (!keeps_addresses)
        name_lone_clones(profile, names);
    free(named.items);
    return names;
}

static size_t plain_length(const char *name)
{
    return (strstr(name, QUALIFIER) ?: strchr(name, 0)) - name;
}

bool costs_names_agree(const char *one, const char *other)
{
    size_t length = plain_length(one);

    return one == other || (length == plain_length(other) && (!one[length] || !other[length]) &&
                            strncmp(one, other, length) == 0);
}

static void note_names(struct index_map *known, const struct cost_table *table)
{
    for (size_t i = 0; i < table->functions.count; i++)
        index_map_intern(known, (uintptr_t)table->functions.items[i].name, 0);
    for (size_t i = 0; i < table->inclusives.count; i++)
        index_map_intern(known, (uintptr_t)table->inclusives.items[i].name, 0);
    for (size_t i = 0; i < table->calls.count; i++) {
        index_map_intern(known, (uintptr_t)table->calls.items[i].caller, 0);
        index_map_intern(known, (uintptr_t)table->calls.items[i].callee, 0);
    }
}

struct matcher {
    struct index_map names;
    size_t known_count; /* the first so many are the other table's */
};

static const char *matched_name(struct matcher *matcher, const char *name)
{
    if (!name[plain_length(name)])
        return name;

    char *text = xasprintf("%.*s", (int)plain_length(name), name);
    const char *plain = costs_keep_name(text);

    free(text);
    return index_map_intern(&matcher->names, (uintptr_t)plain, 0) < matcher->known_count ? plain
                                                                                         : name;
}

static function_costs match_functions(struct matcher *matcher, const function_costs *functions)
{
    function_costs matched = {0};

    for (size_t i = 0; i < functions->count; i++) {
        VECTOR_PUSH(&matched, functions->items[i]);
        matched.items[i].name = matched_name(matcher, matched.items[i].name);
    }
    return matched;
}

void costs_match(const struct cost_table *const tables[SIDES], struct cost_table matched[SIDES])
{
    for (enum side side = SIDE_A; side < SIDES; side++) {
        const struct cost_table *table = tables[side];
        struct matcher matcher = {0};

        note_names(&matcher.names, tables[!side]);
        matcher.known_count = matcher.names.count;
        matched[side] = *table;
        matched[side].functions = match_functions(&matcher, &table->functions);
        matched[side].inclusives = match_functions(&matcher, &table->inclusives);
        memset(&matched[side].calls, 0, sizeof table->calls);
        for (size_t i = 0; i < table->calls.count; i++) {
            struct call_cost call = table->calls.items[i];

            call.caller = matched_name(&matcher, call.caller);
            call.callee = matched_name(&matcher, call.callee);
            VECTOR_PUSH(&matched[side].calls, call);
        }
        costs_sort(&matched[side]);
        index_map_free(&matcher.names);
    }
}
