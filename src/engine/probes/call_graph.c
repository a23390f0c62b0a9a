#include "engine/probes/call_graph.h"

#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/probes/link.h"
#include "engine/probes/tally.h"

static RUN_SHARED struct node *root, *newest_node;
static RUN_SHARED struct call *newest_call;
static RUN_SHARED struct shared_map descents; /* by node and function */
static RUN_SHARED struct shared_map calls;    /* by site and callee */

static struct node *create_node(struct node *parent, const struct function *function,
                                bool is_repeat)
{
    struct node *node = probe_alloc(sizeof *node + tally_wanted_count() * sizeof(uint64_t));

    *node = (struct node){.parent = parent, .function = function, .is_repeat = is_repeat};
    if (newest_node)
        newest_node->next = node;
    return newest_node = node;
}

struct node *call_graph_root(void)
{
    return root ?: (root = create_node(NULL, NULL, false));
}

static struct node *find_descent(struct node *node, const struct function *function)
{
    const struct node *earlier = node;

    while (earlier && earlier->function != function)
        earlier = earlier->parent;
    if (earlier == node)
        return node;
    if (earlier && node->is_repeat)
        return call_graph_descend(node->parent, function);
    return create_node(node, function, earlier != NULL);
}

struct node *call_graph_descend(struct node *node, const struct function *function)
{
    struct node *found = shared_map_find(&descents, (uintptr_t)node, (uintptr_t)function);

    if (!found) {
        found = find_descent(node, function);
        shared_map_set(&descents, (uintptr_t)node, (uintptr_t)function, found);
    }
    return found;
}

struct call *call_graph_find_call(const struct stretch *site, const struct function *callee)
{
    struct call *call = shared_map_find(&calls, (uintptr_t)site, (uintptr_t)callee);

    if (!call) {
        call = probe_alloc(sizeof *call + tally_wanted_count() * sizeof(uint64_t));
        *call = (struct call){.next = newest_call, .site = site, .callee = callee};
        newest_call = call;
        shared_map_set(&calls, (uintptr_t)site, (uintptr_t)callee, call);
    }
    return call;
}

static bool any_cost(const uint64_t *costs)
{
    for (size_t i = 0; i < tally_wanted_count(); i++)
        if (costs[i])
            return true;
    return false;
}

/* Sends the node, after those above it, unless that is done. Gives its number. */
static uint32_t send_node(struct node *node, uint32_t *sent_count)
{
    if (node != root && !node->number) {
        struct profile_message message = {.place = node->function->start,
                                          .parent = send_node(node->parent, sent_count)};

        link_send_costs(MESSAGE_NODE, &message, node->costs, tally_wanted_count());
        node->number = ++*sent_count;
    }
    return node->number;
}

void call_graph_finish(void)
{
    uint32_t sent_count = 0;

    for (struct node *node = root; node; node = node->next)
        if (any_cost(node->costs))
            send_node(node, &sent_count);
    for (const struct call *call = newest_call; call; call = call->next) {
        struct profile_message message = {
            .place = stretch_place(call->site, call->site->step_count - 1),
            .callee = call->callee->start,
            .calls = call->count,
        };

        if (call->count || any_cost(call->costs))
            link_send_costs(MESSAGE_CALL, &message, call->costs, tally_wanted_count());
    }
}
