#include "engine/probes/profile/call_graph.h"

#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/link.h"
#include "engine/probes/tally.h"

RUN_SHARED struct edge *call_graph_recent_edges;

static RUN_SHARED struct call_node *root, *newest_node;
static RUN_SHARED struct call *newest_call;
static RUN_SHARED struct shared_map descents; /* by node and function */
static RUN_SHARED struct shared_map calls;    /* by site, callee and recursion */

static struct call_node *create_node(struct call_node *parent, uint32_t function, bool is_repeat)
{
    struct call_node *node = probe_alloc(sizeof *node + tally_wanted_count() * sizeof(uint64_t));

    *node = (struct call_node){.parent = parent, .function = function, .is_repeat = is_repeat};
    if (newest_node)
        newest_node->next = node;
    return newest_node = node;
}

struct call_node *call_graph_init(void)
{
    call_graph_recent_edges = probe_alloc_table(sizeof(struct edge) << RECENT_EDGE_BITS);
    return root = create_node(NULL, FUNCTION_NONE, false);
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
    return create_node(node, function, earlier != NULL);
}

/* The node for `function`, entered from `node`. */
static struct call_node *descend(struct call_node *node, uint32_t function)
{
    struct call_node *found = shared_map_find(&descents, (uintptr_t)node, function);

    if (!found) {
        found = find_descent(node, function);
        shared_map_set(&descents, (uintptr_t)node, function, found);
    }
    return found;
}

static struct call *find_call(uint32_t site, uint32_t callee, bool is_recursive)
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

    *edge = (struct edge){
        .from = from,
        .site_and_callee = (uint64_t)site << 32 | callee,
        .to = to,
        .call = site == SITE_NONE ? find_call(SITE_NONE, FUNCTION_NONE, true)
                                  : find_call(site, callee, to->parent != from || to->is_repeat),
    };
}

/* Sends the node, after those above it, unless that is done. Gives its number. */
static uint32_t send_node(struct call_node *node, uint32_t *sent_count)
{
    if (node != root && !node->number) {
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
        .place = call->site == SITE_SIGNAL
                     ? functions[FUNCTION_SIGNAL].start
                     : stretch_place(&stretches[call->site], stretches[call->site].op_count - 1),
        .callee = functions[call->callee].start,
        .calls = call->count,
    };

    if (call->count || tally_any_cost(costs))
        link_send_costs(MESSAGE_CALL, &message, costs, tally_wanted_count());
}

void call_graph_finish(void)
{
    uint32_t sent_count = 0;

    for (struct call_node *node = root; node; node = node->next)
        if (tally_any_cost(node->costs))
            send_node(node, &sent_count);
    for (const struct call *call = newest_call; call; call = call->next)
        if (call->site != SITE_NONE)
            send_call(call);
}
