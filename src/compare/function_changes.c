#include "compare/function_changes.h"

#include <stdlib.h>
#include <string.h>

#include "base/macros.h"
#include "compare/causes.h"

enum {
    MOST_FUNCTIONS = 10,
    /* A function is listed if it moved by this part of what any did. */
    SMALLEST_PART = 100,
};

static uint64_t movement(const struct function_change *function)
{
    return DISTANCE(function->cost[SIDE_A], function->cost[SIDE_B]);
}

/* Of a chain of callers that all moved alike, the innermost says most. */
static int order_by_movement(const void *left, const void *right)
{
    const struct function_change *one = left, *other = right;

    if (one->is_own != other->is_own)
        return other->is_own - one->is_own;
    if (movement(one) != movement(other))
        return movement(one) > movement(other) ? -1 : 1;
    if (one->cost[SIDE_B] != other->cost[SIDE_B])
        return one->cost[SIDE_B] < other->cost[SIDE_B] ? -1 : 1;
    return strcmp(one->name, other->name);
}

/* Takes the function that comes next by name, from one list or both. */
static struct function_change next_function(const function_costs *const *lists,
                                            const uint64_t *unlisted, size_t *next)
{
    struct function_change function = {0};

    for (enum side side = SIDE_A; side < SIDES; side++)
        if (next[side] < lists[side]->count &&
            (!function.name || strcmp(lists[side]->items[next[side]].name, function.name) < 0))
            function.name = lists[side]->items[next[side]].name;
    for (enum side side = SIDE_A; side < SIDES; side++)
        if (next[side] < lists[side]->count &&
            lists[side]->items[next[side]].name == function.name) {
            const struct function_cost *cost = &lists[side]->items[next[side]++];

            function.cost[side] = cost->cost;
            function.calls[side] = cost->calls;
            function.is_own |= cost->is_own;
            function.is_inlined |= cost->is_inlined;
        }
    for (enum side side = SIDE_A; side < SIDES; side++) {
        function.is_unlisted[side] = unlisted[side] && !function.cost[side];
        if (function.is_unlisted[side])
            function.cost[side] = MIN(unlisted[side], function.cost[!side]);
    }
    return function;
}

static function_change_list pair_up(const function_costs *const *lists, const uint64_t *unlisted)
{
    function_change_list changes = {0};
    size_t next[SIDES] = {0};

    for (struct function_change function; (function = next_function(lists, unlisted, next)).name;)
        VECTOR_PUSH(&changes, function);
    return changes;
}

/* A library's function that moved about as much as the whole only lies on the way to the user's. */
static void keep_largest(function_change_list *changes, uint64_t whole_change)
{
    uint64_t largest = 0, largest_own = 0;
    size_t kept = 0;

    for (size_t i = 0; i < changes->count; i++) {
        largest = MAX(largest, movement(&changes->items[i]));
        largest_own = MAX(largest_own, changes->items[i].is_own * movement(&changes->items[i]));
    }
    for (size_t i = 0; i < changes->count; i++) {
        const struct function_change *function = &changes->items[i];
        bool is_on_the_way = !function->is_own && largest_own &&
                             movement(function) >= whole_change - whole_change / 10 &&
                             function->calls[SIDE_A] == function->calls[SIDE_B];

        if (movement(function) > largest / SMALLEST_PART && !is_on_the_way)
            changes->items[kept++] = *function;
    }
    if (kept)
        qsort(changes->items, kept, sizeof *changes->items, order_by_movement);
    VECTOR_SHRINK(changes, MIN(kept, MOST_FUNCTIONS));
}

struct function_changes function_changes_find(const struct comparison *comparison,
                                              const char *event)
{
    const struct cost_table *const stored[] = {
        costs_find(&comparison->sides[SIDE_A].costs, event),
        costs_find(&comparison->sides[SIDE_B].costs, event),
    };
    struct cost_table tables[SIDES], *a = &tables[SIDE_A], *b = &tables[SIDE_B];

    if (!stored[SIDE_A] || !stored[SIDE_B])
        return (struct function_changes){0};
    costs_match(stored, tables);

    struct function_changes found = {
        b->event, b->seed, a->total,
        .list = pair_up((const function_costs *[]){&a->functions, &b->functions},
                        (uint64_t[]){a->unlisted, b->unlisted})};
    uint64_t whole_change = DISTANCE(a->total, b->total);

    if (a->inclusives.count && b->inclusives.count)
        found.inclusives = pair_up((const function_costs *[]){&a->inclusives, &b->inclusives},
                                   (uint64_t[]){a->unlisted_inclusive, b->unlisted_inclusive});
    if (a->has_calls && b->has_calls)
        found.causes = causes_find(tables, &found.list);
    keep_largest(&found.list, whole_change);
    keep_largest(&found.inclusives, whole_change);
    costs_free_table(a);
    costs_free_table(b);
    return found;
}
