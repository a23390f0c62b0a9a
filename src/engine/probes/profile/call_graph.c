#include "engine/probes/profile/call_graph.h"

#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/link.h"
#include "engine/probes/tally.h"

enum {
    FREE_NODES = 1 << 15,
    NODES_PER_PAIR = 64,
    /* Each time that the refusals grow e-fold, the tree grows by this part of its allowance. */
    GROWTH_PART = 8,
};

RUN_SHARED struct edge *call_graph_recent_edges;
RUN_SHARED struct call_node *call_graph_root;

static RUN_SHARED struct call_node *cut_root, *newest_node;
static RUN_SHARED struct call *newest_call;
static RUN_SHARED struct shared_map descents; /* by node and function */
static RUN_SHARED struct shared_map calls;    /* by site, callee and recursion */
static RUN_SHARED struct shared_map pairs;    /* of functions */
static RUN_SHARED uint64_t node_count, refusal_count;

static struct call_node *create_node(struct call_node *parent, uint32_t function, bool is_repeat)
{
    struct call_node *node = probe_alloc(sizeof *node + tally_wanted_count() * sizeof(uint64_t));

    *node = (struct call_node){.parent = parent,
                               .function = function,
                               .is_repeat = is_repeat,
                               .is_cut = function == FUNCTION_CUT || (parent && parent->is_cut)};
    if (newest_node)
        newest_node->next = node;
    node_count++;
    return newest_node = node;
}

void call_graph_init(void)
{
    call_graph_recent_edges = probe_alloc_table(sizeof(struct edge) << RECENT_EDGE_BITS);
    call_graph_root = create_node(NULL, FUNCTION_NONE, false);
    cut_root = create_node(call_graph_root, FUNCTION_CUT, false);
}

static bool admits(struct call_node *node, uint32_t function)
{
    if (!shared_map_find(&pairs, node->function, function))
        shared_map_set(&pairs, node->function, function, node);

    uint64_t allowance = FREE_NODES + NODES_PER_PAIR * pairs.count;

    if (node_count < allowance || node == cut_root)
        return true;
    refusal_count++;
    if (++node->refusals * allowance <= GROWTH_PART * (refusal_count + allowance))
        return false;
    node->refusals = 0;
    return true;
}

static struct call_node *descend(struct call_node *node, uint32_t function);

static struct call_node *find_descent(struct call_node *node, uint32_t function)
{
    const struct call_node *earlier = node;

    while (earlier && earlier->function != function)
        earlier = earlier->parent;
    if (earlier == node)
        return node;
    if (earlier && node->is_repeat)
        return descend(node->parent, function);
    return admits(node, function) ? create_node(node, function, earlier != NULL) : NULL;
}

/* The node for `function`, entered from `node`; or null if there is no room for it. */
static struct call_node *descend(struct call_node *node, uint32_t function)
{
    struct call_node *found = shared_map_find(&descents, (uintptr_t)node, function);

    if (!found && (found = find_descent(node, function)))
        shared_map_set(&descents, (uintptr_t)node, function, found);
    return found;
}

struct call *call_graph_call(uint32_t site, uint32_t callee, bool is_recursive)
{
    uint64_t key = (uint64_t)callee << 1 | is_recursive;
    struct call *call = shared_map_find(&calls, site, key);

    if (!call) {
        call = probe_alloc(sizeof *call + tally_wanted_count() * sizeof(uint64_t));
        *call = (struct call){newest_call, site, callee, is_recursive, 0};
        newest_call = call;
        shared_map_set(&calls, site, key, call);
    }
    return call;
}

void call_graph_find_edge(struct edge *edge, struct call_node *from, uint32_t site, uint32_t callee)
{
    struct call_node *to = descend(from, callee);

    /* A refusal is not remembered, since each one counts. */
    *edge = (struct edge){
        .from = to ? from : NULL,
        .site_and_callee = (uint64_t)site << 32 | callee,
        .to = to ?: descend(cut_root, callee),
    };
    if (to && !to->is_cut)
        edge->call = call_graph_call(site, callee, to->parent != from || to->is_repeat);
}

struct code_place call_graph_site_place(uint32_t site)
{
    if (site >= SITE_SIGNAL)
        return (struct code_place){.object = site == SITE_SIGNAL ? OBJECT_SIGNAL : OBJECT_NONE};
    return stretch_place(&stretches[site], stretches[site].op_count - 1);
}

/* Sends the node, after those above it, unless that is done. Gives its number. */
static uint32_t send_node(struct call_node *node, uint32_t *sent_count)
{
    if (node != call_graph_root && !node->number) {
        struct profile_message message = {.place = functions[node->function].start,
                                          .parent = send_node(node->parent, sent_count)};

        link_send_costs(MESSAGE_NODE, &message, node->costs, tally_wanted_count());
        node->number = ++*sent_count;
    }
    return node->number;
}

static void send_call(const struct call *call)
{
    static const uint64_t no_costs[COUNTER_COUNT];
    const uint64_t *costs = call->is_recursive ? no_costs : call->costs;
    struct profile_message message = {
        .place = call_graph_site_place(call->site),
        .callee = functions[call->callee].start,
        .calls = call->count,
    };

    if (call->count || tally_any_cost(costs))
        link_send_costs(MESSAGE_CALL, &message, costs, tally_wanted_count());
}

void call_graph_finish(void)
{
    uint32_t sent_count = 0;

    for (struct call_node *node = call_graph_root; node; node = node->next)
        if (tally_any_cost(node->costs))
            send_node(node, &sent_count);
    for (const struct call *call = newest_call; call; call = call->next)
        send_call(call);
}
