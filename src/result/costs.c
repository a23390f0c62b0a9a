#include "result/costs.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "base/search.h"

const char *const call_kind_names[] = {"own", "library", "through", "back", NULL};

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

/* Adds up those of one name. */
static void sort_functions(function_costs *functions)
{
    struct function_cost *items = functions->items;
    size_t kept = 0;

    if (functions->count)
        qsort(items, functions->count, sizeof *items, order_by_name);
    for (size_t i = 0; i < functions->count; i++)
        if (kept && items[kept - 1].name == items[i].name) {
            items[kept - 1].cost += items[i].cost;
            items[kept - 1].calls += items[i].calls;
            items[kept - 1].is_own |= items[i].is_own;
            items[kept - 1].is_inlined |= items[i].is_inlined;
        } else {
            items[kept++] = items[i];
        }
    functions->count = kept;
}

int costs_order_calls(const struct call_cost *one, const struct call_cost *other)
{
    return strcmp(one->caller, other->caller) ?: strcmp(one->callee, other->callee);
}

static int order_sites(const void *left, const void *right)
{
    const struct call_cost *one = left, *other = right;

    return costs_order_calls(one, other)           ?:
           strverscmp(one->place, other->place)    ?:
           one->is_inlined - other->is_inlined ?: (int)one->kind - (int)other->kind;
}

void costs_sort(struct cost_table *table)
{
    struct call_cost *calls = table->calls.items;
    size_t kept = 0;

    sort_functions(&table->functions);
    sort_functions(&table->inclusives);
    if (table->calls.count)
        qsort(calls, table->calls.count, sizeof *calls, order_sites);
    for (size_t i = 0; i < table->calls.count; i++)
        if (kept && order_sites(&calls[kept - 1], &calls[i]) == 0) {
            calls[kept - 1].count += calls[i].count;
            calls[kept - 1].cost += calls[i].cost;
        } else {
            calls[kept++] = calls[i];
        }
    table->calls.count = kept;
}

/* Gives the cost of the largest that goes. */
static uint64_t limit_functions(function_costs *functions, struct cost_limits limits)
{
    size_t kept = 0;

    if (functions->count)
        qsort(functions->items, functions->count, sizeof *functions->items, order_by_cost);
    while (kept < MIN(limits.most, functions->count) && functions->items[kept].cost > limits.least)
        kept++;

    uint64_t unlisted = kept < functions->count ? functions->items[kept].cost : 0;

    VECTOR_SHRINK(functions, kept);
    sort_functions(functions);
    return unlisted;
}

/* The sites of one caller and callee stay or go together. Cheap ones stay while there is room, or a
 * call that became dear would be taken for a new one. */
static void limit_calls(struct cost_table *table, size_t most)
{
    struct call_cost *calls = table->calls.items;
    size_t count = table->calls.count, pair_count = 0, kept = 0;
    uint64_t *sums = xcalloc(count + 1, sizeof *sums), *sorted = xcalloc(count + 1, sizeof *sorted);
    size_t *pair_of = xcalloc(count + 1, sizeof *pair_of);

    for (size_t i = 0; i < count; i++) {
        pair_count += !i || costs_order_calls(&calls[i - 1], &calls[i]) != 0;
        sums[pair_of[i] = pair_count - 1] += calls[i].cost;
    }
    qsort(memcpy(sorted, sums, count * sizeof *sums), pair_count, sizeof *sums,
          order_by_first_word);

    table->unlisted_call = pair_count > most ? MAX(sorted[pair_count - 1 - most], 1) : 0;
    for (size_t i = 0; i < count; i++)
        if (!table->unlisted_call || sums[pair_of[i]] > table->unlisted_call)
            calls[kept++] = calls[i];
    VECTOR_SHRINK(&table->calls, kept);
    free(sums);
    free(sorted);
    free(pair_of);
}

/* For each function: whether the user's code ran above it on some stack, a signal's handler aside.
 */
static bool *find_callers_back(const struct profile *profile)
{
    bool *calls_back = xcalloc(profile->functions.count + 1, sizeof *calls_back);
    bool *is_under_own = xcalloc(profile->nodes.count + 1, sizeof *is_under_own);

    for (size_t i = profile->nodes.count; i-- > 0;) {
        const struct profile_node *node = &profile->nodes.items[i];
        const struct profile_function *function = &profile->functions.items[node->function];

        calls_back[node->function] |= is_under_own[i];
        if (node->parent != PROFILE_ROOT && *function->object != '[')
            is_under_own[node->parent] |= is_under_own[i] || function->is_own;
    }
    free(is_under_own);
    return calls_back;
}

static void add_calls(struct cost_table *table, const struct profile *profile,
                      const char *const *names, size_t event)
{
    bool *calls_back = find_callers_back(profile);

    for (size_t i = 0; i < profile->calls.count; i++) {
        const struct profile_call *call = &profile->calls.items[i];
        bool from_own = profile->functions.items[call->caller].is_own;
        bool to_own = profile->functions.items[call->callee].is_own;

        if (call->is_linkage || (!from_own && !to_own))
            continue;

        char *place = call->file && call->line && from_own
                          ? xasprintf("%s:%u", basename(call->file), call->line)
                          : NULL;

        VECTOR_PUSH(&table->calls,
                    (struct call_cost){
                        .caller = names[call->caller],
                        .callee = call->import && !to_own ? costs_keep_name(call->import)
                                                          : names[call->callee],
                        .place = costs_keep_name(place ?: ""),
                        .kind = !from_own                  ? CALL_BACK
                                : to_own                   ? CALL_OWN
                                : calls_back[call->callee] ? CALL_THROUGH_LIBRARY
                                                           : CALL_LIBRARY,
                        .is_inlined = call->is_inlined,
                        .count = call->count,
                        .cost = call->inclusive[event],
                    });
        free(place);
    }
    free(calls_back);
}

struct cost_table costs_from_profile(const struct profile *profile, const char *const *names,
                                     size_t event, struct cost_limits limits)
{
    struct cost_table table = {
        .event = costs_keep_name(profile->result.events.items[event].name),
        .seed = profile->result.runs.items[0].seed,
        .total = profile_total(profile, event),
        .has_calls = profile->has_calls,
    };

    for (size_t i = 0; i < profile->functions.count; i++) {
        const struct profile_function *function = &profile->functions.items[i];

        VECTOR_PUSH(&table.functions,
                    (struct function_cost){.name = names[i], .cost = function->self[event]});
        /* Functions that share a name may be on one stack, so their costs do not add up. */
        if (profile->has_calls && strncmp(names[i], "(unnamed", strlen("(unnamed")) != 0)
            VECTOR_PUSH(&table.inclusives,
                        (struct function_cost){names[i], function->inclusive[event],
                                               function->calls, function->is_own,
                                               function->is_inlined});
    }
    add_calls(&table, profile, names, event);
    costs_sort(&table);
    table.unlisted = limit_functions(&table.functions, limits);
    /* One with no cost still has its calls. */
    if (table.inclusives.count > limits.most)
        table.unlisted_inclusive = limit_functions(&table.inclusives, limits) ?: 1;
    limit_calls(&table, limits.most);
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

void costs_free_table(struct cost_table *table)
{
    free(table->functions.items);
    free(table->inclusives.items);
    free(table->calls.items);
}

void costs_free(cost_tables *tables)
{
    for (size_t i = 0; i < tables->count; i++)
        costs_free_table(&tables->items[i]);
    free(tables->items);
    *tables = (cost_tables){0};
}
