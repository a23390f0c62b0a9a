/* An intrusive doubly linked list. Zeroed memory is an empty list, and a node in no list. */
#pragma once

#include <stdbool.h>

#include "base/macros.h"

struct list_node {
    struct list_node *next, *previous;
    struct list *list;
};

struct list {
    struct list_node *first, *last;
};

static inline bool list_is_empty(const struct list *list)
{
    return !list->first;
}

/* Inserts `node` ahead of `next`, or at the end if `next` is null. */
static inline void list_insert(struct list *list, struct list_node *next, struct list_node *node)
{
    *node = (struct list_node){next, next ? next->previous : list->last, list};
    *(node->previous ? &node->previous->next : &list->first) = node;
    *(next ? &next->previous : &list->last) = node;
}

static inline void list_append(struct list *list, struct list_node *node)
{
    list_insert(list, NULL, node);
}

/* Does nothing to a node that is in no list. */
static inline void list_remove(struct list_node *node)
{
    if (!node->list)
        return;
    *(node->previous ? &node->previous->next : &node->list->first) = node->next;
    *(node->next ? &node->next->previous : &node->list->last) = node->previous;
    *node = (struct list_node){0};
}

static inline void *list_owner(struct list_node *node, size_t offset)
{
    return node ? (char *)node - offset : NULL;
}

/* These give null past the end. */
#define LIST_ITEM(node, type, member) ((type *)list_owner(node, offsetof(type, member)))
#define LIST_FIRST_ITEM(list, type, member) LIST_ITEM((list)->first, type, member)

/* Declares `item`. The body may remove or free `item`, but no other item. */
#define LIST_FOR_EACH(type, item, list, member)                                                    \
    for (type *item = LIST_FIRST_ITEM(list, type, member), *item##_next;                           \
         item && (item##_next = LIST_ITEM(item->member.next, type, member), true);                 \
         item = item##_next)
