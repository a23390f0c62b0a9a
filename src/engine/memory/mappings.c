/* The mappings lie in a treap, and in a list in the same order. Each node knows the largest gap in
 * its subtree, so that room is found in logarithmic time too. */
#include "engine/memory/mappings.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/list.h"
#include "base/macros.h"
#include "base/random.h"

struct mapping_node {
    struct mapping mapping;
    struct list_node in_order;
    struct mapping_node *lower, *higher;
    uint64_t priority;
    guest_addr first, last; /* the bounds of the subtree */
    uint64_t largest_gap;
};

static struct mapping_node *root, *last_found;
static struct list in_order;
static size_t count;
static uint64_t total_bytes;

size_t mappings_count(void)
{
    return count;
}

uint64_t space_total_bytes(void)
{
    return total_bytes;
}

static struct mapping_node *next_of(const struct mapping_node *node)
{
    return LIST_ITEM(node->in_order.next, struct mapping_node, in_order);
}

static struct mapping_node *first_ending_above(guest_addr address)
{
    struct mapping_node *found = NULL;

    if (last_found && address >= last_found->mapping.start) {
        if (address < last_found->mapping.end)
            return last_found;
        if (address == last_found->mapping.end)
            return last_found = next_of(last_found);
    }
    for (struct mapping_node *node = root; node;) {
        if (node->mapping.end > address)
            found = node;
        node = node->mapping.end > address ? node->lower : node->higher;
    }
    return last_found = found;
}

const struct mapping *space_next(guest_addr address)
{
    return (const struct mapping *)first_ending_above(address);
}

const struct mapping *space_find(guest_addr address)
{
    const struct mapping *mapping = space_next(address);

    return mapping && mapping->start <= address ? mapping : NULL;
}

bool space_is_mapped(guest_addr start, uint64_t size)
{
    for (guest_addr at = start; at - start < size;) {
        const struct mapping *mapping = space_find(at);

        if (!mapping)
            return false;
        at = mapping->end;
    }
    return true;
}

bool mappings_are_free(guest_addr start, guest_addr end)
{
    const struct mapping *mapping = space_next(start);

    return !mapping || mapping->start >= end;
}

static struct mapping_node *update(struct mapping_node *node)
{
    const struct mapping_node *lower = node->lower, *higher = node->higher;
    uint64_t below = lower ? MAX(lower->largest_gap, node->mapping.start - lower->last) : 0;
    uint64_t above = higher ? MAX(higher->largest_gap, higher->first - node->mapping.end) : 0;

    node->first = lower ? lower->first : node->mapping.start;
    node->last = higher ? higher->last : node->mapping.end;
    node->largest_gap = MAX(below, above);
    return node;
}

/* Into the mappings that start below `address`, and the rest. */
static void divide(struct mapping_node *tree, guest_addr address, struct mapping_node **lower,
                   struct mapping_node **higher)
{
    if (!tree) {
        *lower = *higher = NULL;
    } else if (tree->mapping.start < address) {
        divide(tree->higher, address, &tree->higher, higher);
        *lower = update(tree);
    } else {
        divide(tree->lower, address, lower, &tree->lower);
        *higher = update(tree);
    }
}

static struct mapping_node *unite(struct mapping_node *lower, struct mapping_node *higher)
{
    if (!lower || !higher)
        return lower ?: higher;
    if (lower->priority > higher->priority) {
        lower->higher = unite(lower->higher, higher);
        return update(lower);
    }
    higher->lower = unite(lower, higher->lower);
    return update(higher);
}

static struct mapping_node *insert(struct mapping mapping)
{
    struct mapping_node *node = xcalloc(1, sizeof *node), *next = first_ending_above(mapping.start);
    struct mapping_node *lower, *higher;

    node->mapping = mapping;
    node->priority = random_mix(mapping.start);
    list_insert(&in_order, next ? &next->in_order : NULL, &node->in_order);
    divide(root, mapping.start, &lower, &higher);
    root = unite(unite(lower, update(node)), higher);
    count++;
    total_bytes += mapping.end - mapping.start;
    return node;
}

static struct mapping_node *without(struct mapping_node *tree, const struct mapping_node *node)
{
    if (tree == node)
        return unite(tree->lower, tree->higher);

    struct mapping_node **side =
        node->mapping.start < tree->mapping.start ? &tree->lower : &tree->higher;

    *side = without(*side, node);
    return update(tree);
}

static struct mapping erase(struct mapping_node *node)
{
    struct mapping mapping = node->mapping;

    root = without(root, node);
    list_remove(&node->in_order);
    last_found = NULL;
    free(node);
    count--;
    total_bytes -= mapping.end - mapping.start;
    return mapping;
}

static void split_at(guest_addr address)
{
    struct mapping_node *node = first_ending_above(address);

    if (!node || node->mapping.start >= address)
        return;

    struct mapping lower = erase(node), upper = lower;

    upper.offset += upper.backing ? address - upper.start : 0;
    upper.start = lower.end = address;
    insert(lower);
    insert(upper);
}

/* Private pages that may have been written are the process's own, and Linux keeps them apart too.
 */
static bool can_join(const struct mapping *lower, const struct mapping *upper)
{
    return lower->end == upper->start && lower->protection == upper->protection &&
           lower->shared == upper->shared && lower->not_inherited == upper->not_inherited &&
           lower->label == upper->label && lower->backing == upper->backing &&
           (!lower->backing || (lower->offset + (lower->end - lower->start) == upper->offset &&
                                (lower->shared || lower->ever_writable == upper->ever_writable)));
}

/* Joins like neighbours across the boundaries from `start` to `end`. */
static void join(guest_addr start, guest_addr end)
{
    struct mapping_node *node = first_ending_above(start - 1);

    for (struct mapping_node *next; node && node->mapping.end <= end && (next = next_of(node));) {
        if (!can_join(&node->mapping, &next->mapping)) {
            node = next;
            continue;
        }

        struct mapping joined = erase(node), upper = erase(next);

        joined.end = upper.end;
        joined.version = MIN(joined.version, upper.version);
        joined.ever_writable |= upper.ever_writable;
        node = insert(joined);
    }
}

void mappings_remove(guest_addr start, guest_addr end)
{
    split_at(start);
    split_at(end);
    for (struct mapping_node *node;
         (node = first_ending_above(start)) && node->mapping.start < end;)
        erase(node);
}

void mappings_add(const struct mapping *mapping)
{
    mappings_remove(mapping->start, mapping->end);
    insert(*mapping);
    join(mapping->start, mapping->end);
}

void mappings_change(guest_addr start, guest_addr end,
                     void (*change)(struct mapping *mapping, uint64_t value), uint64_t value)
{
    split_at(start);
    split_at(end);
    for (struct mapping_node *node = first_ending_above(start); node && node->mapping.start < end;
         node = next_of(node))
        change(&node->mapping, value);
    join(start, end);
}

/* Lowers `top` past the subtree's mappings, until there is room below it. */
static bool find_room(const struct mapping_node *tree, guest_addr *top, uint64_t size)
{
    if (!tree || tree->first >= *top)
        return false;
    if (tree->last <= *top && (*top - tree->last >= size || tree->largest_gap < size)) {
        if (*top - tree->last >= size)
            return true;
        *top = tree->first;
        return false;
    }
    if (find_room(tree->higher, top, size) ||
        (tree->mapping.end <= *top && *top - tree->mapping.end >= size))
        return true;
    *top = MIN(*top, tree->mapping.start);
    return find_room(tree->lower, top, size);
}

guest_addr mappings_find_room(guest_addr low, guest_addr high, uint64_t size)
{
    find_room(root, &high, size);
    return high >= low && high - low >= size ? high - size : 0;
}
