/* The call graph of a profile: a tree of call stacks, and the calls between functions.
 *
 * Recursion is folded, so that the tree stays small: a function that is on the stack already is
 * shown once more at the tip, in place of any such repeat that was there. Each path still names
 * exactly the functions on the real stack, so inclusive costs are exact.
 *
 * Even so, a few functions that call each other can make new paths without end. So the tree has an
 * allowance of nodes for each pair of caller and callee. Beyond that, only a path that is taken
 * often gets a node, and any other is *cut*: it goes on under a root for callers that are left out.
 * Calls keep their exact costs either way.
 *
 * Functions go by their index. A site is the index of the stretch that ends in the call or jump. */
#pragma once

#include "engine/probes/stretch.h"

#define SITE_NONE UINT32_MAX
#define SITE_SIGNAL (UINT32_MAX - 1) /* the kernel's, which calls a handler */

enum {
    RECENT_EDGE_BITS = 17
};

struct call_node {
    struct call_node *parent, *next;
    uint32_t function;
    uint32_t number : 31, is_repeat : 1;
    uint32_t refusals : 31; /* of a new node under it, since it last got one */
    uint32_t is_cut : 1;
    uint64_t costs[]; /* of its own, for each wanted counter */
};

struct call {
    struct call *next;
    uint32_t site, callee;
    bool is_recursive; /* its costs are an outer call's, and are not sent */
    uint64_t count;
    uint64_t costs[];
};

struct edge {
    const struct call_node *from;
    uint64_t site_and_callee;
    struct call_node *to;
    struct call *call; /* null on a cut path, which does not tell whether it is recursive */
};

extern struct edge *call_graph_recent_edges;

extern struct call_node *call_graph_root;

void call_graph_init(void);

struct call *call_graph_call(uint32_t site, uint32_t callee, bool is_recursive);
struct code_place call_graph_site_place(uint32_t site);

void call_graph_find_edge(struct edge *edge, struct call_node *from, uint32_t site,
                          uint32_t callee);

/* Good until the next call. */
static inline const struct edge *call_graph_edge(struct call_node *from, uint32_t site,
                                                 uint32_t callee)
{
    uint64_t site_and_callee = (uint64_t)site << 32 | callee;
    struct edge *edge =
        &call_graph_recent_edges[((uintptr_t)from + site_and_callee) * 0x9e3779b97f4a7c15 >>
                                 (64 - RECENT_EDGE_BITS)];

    if (UNLIKELY(edge->from != from || edge->site_and_callee != site_and_callee))
        call_graph_find_edge(edge, from, site, callee);
    return edge;
}

/* The node for code that is inlined in the function of `node`. */
static inline struct call_node *call_graph_inlined(struct call_node *node, uint32_t inlining)
{
    return call_graph_edge(node, SITE_NONE, inlining)->to;
}

/* Sends the nodes and calls that have a cost or a count. */
void call_graph_finish(void);
