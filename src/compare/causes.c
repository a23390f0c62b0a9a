#include "compare/causes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/index_map.h"
#include "base/macros.h"

enum {
    MOST_CAUSES = 5,
    SMALLEST_PART = 20, /* of the largest blame, and of the whole change */
    CALL_SETUP_PART =
        10, /* calls of this part of a function's own change are taken for its reason */
};

/* All calls from one function to another. */
struct edge {
    struct cause cause;
    enum call_kind kind;
    bool is_countless;
    bool follows_caller; /* it has no count, and the same sites as before */
    double volume;       /* the part of its change that more or fewer calls make */
    uint32_t caller, callee;
    size_t next_to_callee; /* an index, or SIZE_MAX */
};

struct node {
    size_t first_edge; /* to it */
    bool is_own, is_visited;
    double growth;
    double own_blame;
};

struct blamed {
    struct cause cause;
    bool is_own;
    double blame;
};

struct search {
    const struct cost_table *tables;
    VECTOR(struct edge) edges;
    struct index_map node_indexes;
    VECTOR(struct node) nodes;
    VECTOR(struct blamed) found;
};

typedef VECTOR(const struct call_cost *) site_list;

static double change_of(const uint64_t values[SIDES])
{
    return (double)values[SIDE_B] - (double)values[SIDE_A];
}

static uint32_t node_named(struct search *search, const char *name)
{
    uint32_t index = index_map_intern(&search->node_indexes, (uintptr_t)name, 0);

    if (index == search->nodes.count)
        VECTOR_PUSH(&search->nodes, (struct node){.first_edge = SIZE_MAX});
    return index;
}

static void remove_site(site_list *sites, size_t index)
{
    memmove(&sites->items[index], &sites->items[index + 1],
            (--sites->count - index) * sizeof(const struct call_cost *));
}

/* Lines move between builds, so sites are known by their counts and costs. */
static void drop_equal_sites(site_list sites[SIDES], bool by_count, bool by_cost)
{
    size_t kept = 0;

    for (size_t a = 0; a < sites[SIDE_A].count; a++) {
        const struct call_cost *site = sites[SIDE_A].items[a];
        size_t b = 0;

        while (b < sites[SIDE_B].count &&
               ((by_count && site->count != sites[SIDE_B].items[b]->count) ||
                (by_cost && site->cost != sites[SIDE_B].items[b]->cost)))
            b++;
        if (b < sites[SIDE_B].count)
            remove_site(&sites[SIDE_B], b);
        else
            sites[SIDE_A].items[kept++] = site;
    }
    sites[SIDE_A].count = kept;
}

/* Of the sites that are left, the one that changed most. */
static const char *changed_place(const site_list sites[SIDES], bool has_grown)
{
    bool are_paired = sites[SIDE_A].count == sites[SIDE_B].count;
    enum side side =
        sites[SIDE_B].count && (are_paired || has_grown || !sites[SIDE_A].count) ? SIDE_B : SIDE_A;
    const char *place = NULL;
    double most = -1;

    for (size_t i = 0; i < sites[side].count; i++) {
        double before = are_paired ? (double)sites[!side].items[i]->cost : 0;
        double size = fabs((double)sites[side].items[i]->cost - before);

        if (size > most) {
            most = size;
            place = sites[side].items[i]->place;
        }
    }
    return place;
}

static void weigh_sites(struct edge *edge, site_list sites[SIDES])
{
    bool has_grown = change_of(edge->cause.cost) > 0;
    uint64_t counts[SIDES] = {0}, costs[SIDES] = {0};

    drop_equal_sites(sites, !edge->is_countless, true);
    edge->cause.place = changed_place(sites, has_grown) ?: "";
    if (!edge->is_countless) {
        drop_equal_sites(sites, true, false);
        edge->cause.place = changed_place(sites, has_grown) ?: edge->cause.place;
    }
    for (enum side side = SIDE_A; side < SIDES; side++)
        for (size_t i = 0; i < sites[side].count; i++) {
            counts[side] += sites[side].items[i]->count;
            costs[side] += sites[side].items[i]->cost;
        }

    enum side more = counts[SIDE_B] > counts[SIDE_A] ? SIDE_B : SIDE_A;

    edge->follows_caller = edge->is_countless && sites[SIDE_A].count == sites[SIDE_B].count;
    if (edge->is_countless)
        edge->volume = change_of(costs);
    else if (counts[more])
        edge->volume = change_of(counts) * (double)costs[more] / (double)counts[more];
}

/* One of the tables has calls left. */
static const struct call_cost *next_call(const struct cost_table *tables, const size_t next[SIDES])
{
    if (next[SIDE_A] == tables[SIDE_A].calls.count)
        return &tables[SIDE_B].calls.items[next[SIDE_B]];
    if (next[SIDE_B] == tables[SIDE_B].calls.count)
        return &tables[SIDE_A].calls.items[next[SIDE_A]];

    const struct call_cost *a = &tables[SIDE_A].calls.items[next[SIDE_A]];
    const struct call_cost *b = &tables[SIDE_B].calls.items[next[SIDE_B]];

    return costs_order_calls(b, a) <= 0 ? b : a;
}

/* Takes the sites of the pair that comes next by name, from one table or both. */
static void add_edge(struct search *search, size_t next[SIDES])
{
    const struct cost_table *tables = search->tables;
    const struct call_cost *first = next_call(tables, next);
    site_list sites[SIDES] = {0};
    struct edge edge = {.cause = {.function = first->caller, .callee = first->callee},
                        .kind = first->kind};

    for (enum side side = SIDE_A; side < SIDES; side++)
        for (; next[side] < tables[side].calls.count &&
               costs_order_calls(&tables[side].calls.items[next[side]], first) == 0;
             next[side]++) {
            const struct call_cost *site = &tables[side].calls.items[next[side]];

            VECTOR_PUSH(&sites[side], site);
            edge.cause.calls[side] += site->count;
            edge.cause.cost[side] += site->cost;
            edge.cause.is_inlined |= site->is_inlined;
            edge.is_countless |= !site->count;
        }
    for (enum side side = SIDE_A; side < SIDES; side++)
        edge.cause.is_unlisted[side] = !sites[side].count && tables[side].unlisted_call;
    weigh_sites(&edge, sites);
    for (enum side side = SIDE_A; side < SIDES; side++) {
        if (edge.cause.is_unlisted[side])
            edge.cause.cost[side] = MIN(tables[side].unlisted_call, edge.cause.cost[!side]);
        free(sites[side].items);
    }
    if (edge.cause.is_unlisted[SIDE_A] || edge.cause.is_unlisted[SIDE_B])
        edge.volume = change_of(edge.cause.cost);
    /* Each call takes an instruction at least. */
    edge.cause.may_be_old = edge.cause.is_unlisted[SIDE_A] &&
                            (strcmp(tables[SIDE_A].event, "instructions") != 0 ||
                             edge.cause.calls[SIDE_B] <= tables[SIDE_A].unlisted_call);
    edge.caller = node_named(search, first->caller);
    edge.callee = node_named(search, first->callee);
    search->nodes.items[edge.caller].is_own |= edge.kind != CALL_BACK;
    search->nodes.items[edge.callee].is_own |= edge.kind == CALL_BACK || edge.kind == CALL_OWN;
    edge.next_to_callee = search->nodes.items[edge.callee].first_edge;
    search->nodes.items[edge.callee].first_edge = search->edges.count;
    VECTOR_PUSH(&search->edges, edge);
}

static double growth_of(struct search *search, uint32_t index);

static double volume_of(struct search *search, const struct edge *edge)
{
    double growth = edge->follows_caller ? growth_of(search, edge->caller) : INFINITY;

    return isinf(growth) ? edge->volume : growth * (double)edge->cause.cost[SIDE_A];
}

/* Infinite for a function that is new. Calls that a table left out tell nothing. */
static double growth_of(struct search *search, uint32_t index)
{
    struct node *node = &search->nodes.items[index];
    double volume = 0, before = 0;

    if (node->is_visited)
        return node->growth;
    node->is_visited = true;
    for (size_t i = node->first_edge; i != SIZE_MAX; i = search->edges.items[i].next_to_callee) {
        const struct edge *edge = &search->edges.items[i];

        if (!edge->cause.is_unlisted[SIDE_A] && !edge->cause.is_unlisted[SIDE_B]) {
            volume += volume_of(search, edge);
            before += (double)edge->cause.cost[SIDE_A];
        }
    }
    return node->growth = volume != 0 ? volume / before : 0;
}

/* The part of `change` that the function's growth does not account for. */
static double blame(double change, double growth, uint64_t before)
{
    double rest = isinf(growth) ? 0 : change - growth * (double)before;

    return fmin(fmax(rest, fmin(change, 0)), fmax(change, 0));
}

static void blame_own_work(struct search *search, const struct function_change *function)
{
    uint32_t index = node_named(search, function->name);
    struct node *node = &search->nodes.items[index];
    struct blamed found = {.cause = {.function = function->name, .place = ""}, .is_own = true};

    if (!node->is_own)
        return;
    memcpy(found.cause.cost, function->cost, sizeof function->cost);
    memcpy(found.cause.is_unlisted, function->is_unlisted, sizeof function->is_unlisted);
    found.blame = node->own_blame =
        blame(change_of(function->cost), growth_of(search, index), function->cost[SIDE_A]);
    VECTOR_PUSH(&search->found, found);
}

/* All that happens within a library is put down to the call of it. */
static void blame_calls(struct search *search, const struct edge *edge)
{
    double whole = change_of(edge->cause.cost), own = search->nodes.items[edge->caller].own_blame;
    double change = edge->kind == CALL_LIBRARY ? whole : volume_of(search, edge);
    struct blamed found = {
        edge->cause, edge->kind != CALL_BACK,
        blame(change, growth_of(search, edge->caller), edge->cause.cost[SIDE_A])};

    if (found.blame * own > 0 && fabs(found.blame) * CALL_SETUP_PART >= fabs(own) &&
        !edge->follows_caller && edge->volume != 0)
        found.blame += own;
    if (found.blame * whole > 0)
        VECTOR_PUSH(&search->found, found);
}

static int order_by_blame(const void *left, const void *right)
{
    const struct blamed *one = left, *other = right;

    if (one->is_own != other->is_own)
        return other->is_own - one->is_own;
    if (fabs(one->blame) != fabs(other->blame))
        return fabs(one->blame) > fabs(other->blame) ? -1 : 1;
    if (one->cause.may_be_old != other->cause.may_be_old)
        return one->cause.may_be_old - other->cause.may_be_old;
    return strcmp(one->cause.function, other->cause.function)
               ?: strcmp(one->cause.callee ?: "", other->cause.callee ?: "");
}

static cause_list take_largest(struct search *search)
{
    double largest =
        fabs((double)search->tables[SIDE_B].total - (double)search->tables[SIDE_A].total);
    cause_list causes = {0};

    if (search->found.count)
        qsort(search->found.items, search->found.count, sizeof *search->found.items,
              order_by_blame);
    for (size_t i = 0; i < search->found.count; i++)
        largest = fmax(largest, fabs(search->found.items[i].blame));
    for (size_t i = 0; i < search->found.count && causes.count < MOST_CAUSES; i++)
        if (fabs(search->found.items[i].blame) > largest / SMALLEST_PART)
            VECTOR_PUSH(&causes, search->found.items[i].cause);
    return causes;
}

cause_list causes_find(const struct cost_table tables[SIDES], const function_change_list *own_costs)
{
    struct search search = {.tables = tables};
    size_t next[SIDES] = {0};

    while (next[SIDE_A] < tables[SIDE_A].calls.count || next[SIDE_B] < tables[SIDE_B].calls.count)
        add_edge(&search, next);
    for (size_t i = 0; i < own_costs->count; i++)
        blame_own_work(&search, &own_costs->items[i]);
    for (size_t i = 0; i < search.edges.count; i++)
        blame_calls(&search, &search.edges.items[i]);

    cause_list causes = take_largest(&search);

    free(search.edges.items);
    free(search.nodes.items);
    free(search.found.items);
    index_map_free(&search.node_indexes);
    return causes;
}
