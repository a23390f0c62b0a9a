/* The call graph of a profile: a tree of call stacks, and the calls between functions.
 *
 * Recursion is folded, so that the tree stays small: a function that is on the stack already is
 * shown once more at the tip, in place of any such repeat that was there. Each path still names
 * exactly the functions on the real stack, so inclusive costs are exact. */
#pragma once

#include "engine/probes/stretch.h"

struct node {
    struct node *parent, *next;
    const struct function *function;
    uint32_t number;
    bool is_repeat;
    uint64_t costs[]; /* of its own, for each wanted counter */
};

struct call {
    struct call *next;
    const struct stretch *site; /* ends in the call or jump */
    const struct function *callee;
    struct node *last_from, *last_to; /* spare a search */
    uint64_t count;
    uint64_t costs[];
};

struct node *call_graph_root(void);

/* The node for `function`, entered from `node`. */
struct node *call_graph_descend(struct node *node, const struct function *function);

static inline bool call_graph_is_recursive(const struct node *from, const struct node *to)
{
    return to->parent != from || to->is_repeat;
}

struct call *call_graph_find_call(const struct stretch *site, const struct function *callee);

static inline struct call *call_graph_call(struct stretch *site, const struct function *callee)
{
    if (!site->last_call || site->last_call->callee != callee)
        site->last_call = call_graph_find_call(site, callee);
    return site->last_call;
}

/* As `call_graph_descend`, to the callee. */
static inline struct node *call_graph_follow(struct node *node, struct call *call)
{
    if (call->last_from != node) {
        call->last_from = node;
        call->last_to = call_graph_descend(node, call->callee);
    }
    return call->last_to;
}

/* Sends the nodes and calls that have a cost or a count. */
void call_graph_finish(void);
