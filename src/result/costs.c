#include "result/costs.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/fingerprint.h"
#include "base/index_map.h"
#include "base/macros.h"

const char *costs_keep_name(const char *name)
{
    static struct index_map indexes;
    static VECTOR(char *) names;
    uint32_t index = index_map_intern(&indexes, fingerprint_add_text(0, name), 0);

    if (index == names.count)
        VECTOR_PUSH(&names, xstrdup(name));
    return names.items[index];
}

static const char *lasting_name(const struct profile_function *function, bool keeps_addresses)
{
    const char *object = basename(function->object);
    char name[300];

    if (keeps_addresses || fnmatch("*+0x+([[:xdigit:]])", function->name, FNM_EXTMATCH) != 0)
        return costs_keep_name(function->name);
    snprintf(name, sizeof name, "(unnamed, in %s)",
             strstr(object, ".so") || *object == '[' ? object : "a program");
    return costs_keep_name(name);
}

static int order_by_name(const void *left, const void *right)
{
    const struct function_cost *one = left, *other = right;

    return strcmp(one->name, other->name);
}

static int order_by_cost(const void *left, const void *right)
{
    const struct function_cost *one = left, *other = right;

    return one->cost == other->cost ? order_by_name(left, right) : one->cost > other->cost ? -1 : 1;
}

void costs_sort(struct cost_table *table)
{
    if (table->functions.count)
        qsort(table->functions.items, table->functions.count, sizeof(struct function_cost),
              order_by_name);
}

struct cost_table costs_from_profile(const struct profile *profile, size_t event, size_t most,
                                     uint64_t least, bool keeps_addresses)
{
    struct function_cost *all = xcalloc(profile->functions.count + 1, sizeof *all);
    struct index_map indexes = {0};
    size_t kept = 0;

    for (size_t i = 0; i < profile->functions.count; i++) {
        const char *name = lasting_name(&profile->functions.items[i], keeps_addresses);
        struct function_cost *sum = &all[index_map_intern(&indexes, (uintptr_t)name, 0)];

        *sum = (struct function_cost){name, sum->cost + profile->functions.items[i].self[event]};
    }
    qsort(all, indexes.count, sizeof *all, order_by_cost);
    while (kept < most && all[kept].cost > least)
        kept++;

    struct cost_table table = {
        .event = costs_keep_name(profile->result.events.items[event].name),
        .seed = profile->result.runs.items[0].seed,
        .total = profile_total(profile, event),
        .unlisted = all[kept].cost,
        .functions = {xcalloc(kept + 1, sizeof *all), kept, kept + 1},
    };

    memcpy(table.functions.items, all, kept * sizeof *all);
    costs_sort(&table);
    index_map_free(&indexes);
    free(all);
    return table;
}

const struct cost_table *costs_find(const cost_tables *tables, const char *event)
{
    for (size_t i = 0; i < tables->count; i++)
        if (strcmp(tables->items[i].event, event) == 0)
            return &tables->items[i];
    return NULL;
}

struct profile *costs_to_profile(const struct cost_table *table)
{
    struct result totals = {0};

    result_add_event(&totals, table->event, "");
    result_add_run(&totals)->values[0] = result_counted(table->total);

    struct profile *profile = profile_create(totals);

    for (size_t i = 0; i < table->functions.count; i++) {
        uint64_t *cost = profile_new_cost(profile);

        *cost = table->functions.items[i].cost;
        VECTOR_PUSH(&profile->functions, (struct profile_function){
                                             .name = table->functions.items[i].name, .object = ""});
        VECTOR_PUSH(&profile->lines, (struct profile_line){.function = i, .self = cost});
    }
    profile_finish(profile);
    return profile;
}

void costs_free(cost_tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        free(tables->items[i].functions.items);
    free(tables->items);
    *tables = (cost_tables){0};
}
