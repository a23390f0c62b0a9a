#include "engine/fs/layer/tree.h"

#include <stdio.h>
#include <string.h>

#include "base/fingerprint.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"

static RUN_SHARED struct tree_entry root;
static RUN_SHARED struct shared_map by_name; /* by the parent, and a fingerprint of the name */
static RUN_SHARED uint64_t last_change;

static struct tree_entry *find_child(const struct tree_entry *directory, const char *name,
                                     size_t length)
{
    if (list_is_empty(&directory->children))
        return NULL;
    return shared_map_find(&by_name, (uintptr_t)directory, fingerprint_add(0, name, length));
}

struct tree_entry *tree_child(const struct tree_entry *directory, const char *name)
{
    return directory ? find_child(directory, name, strlen(name)) : NULL;
}

struct tree_answer tree_find(const char *path)
{
    struct tree_answer answer = {.entry = &root};

    while (answer.entry && path[0] && path[1]) {
        const char *name = path + 1;

        path = strchrnul(name, '/');
        answer.entry = find_child(answer.entry, name, path - name);
        if (answer.entry && answer.entry->state != TREE_THROUGH) {
            answer.base = answer.entry;
            answer.rest = path;
        }
    }
    return answer;
}

static void link_in(struct tree_entry *entry, struct tree_entry *parent, const char *name,
                    size_t length)
{
    entry->parent = parent;
    entry->name = memcpy(shared_alloc(length + 1), name, length);
    list_append(&parent->children, &entry->in_parent);
    shared_map_set(&by_name, (uintptr_t)parent, fingerprint_add(0, name, length), entry);
}

static void link_out(struct tree_entry *entry)
{
    shared_map_set(&by_name, (uintptr_t)entry->parent,
                   fingerprint_add(0, entry->name, strlen(entry->name)), NULL);
    list_remove(&entry->in_parent);
    shared_free(entry->name);
}

/* A new entry is taken to stand for a real name. */
static struct tree_entry *make(const char *path)
{
    struct tree_entry *entry = &root;

    while (path[0] && path[1]) {
        const char *name = path + 1;
        struct tree_entry *parent = entry;

        path = strchrnul(name, '/');
        if (!(entry = find_child(parent, name, path - name))) {
            entry = shared_alloc(sizeof *entry);
            entry->covers_real_name = true;
            link_in(entry, parent, name, path - name);
        }
    }
    return entry;
}

static void set_node(struct tree_entry *entry, struct node *node)
{
    struct node *old = entry->node;

    entry->node = node ? node_hold(node) : NULL;
    entry->change = entry->change ?: ++last_change;
    if (old)
        node_release(old);
}

/* Without recursion, since a tree may be thousands of levels deep. */
static void destroy(struct tree_entry *top)
{
    for (struct tree_entry *entry = top, *next; entry; entry = next) {
        if ((next = LIST_FIRST_ITEM(&entry->children, struct tree_entry, in_parent)))
            continue;
        next = entry == top ? NULL : entry->parent;
        set_node(entry, NULL);
        link_out(entry);
        shared_free(entry);
    }
}

struct tree_entry *tree_detach(const char *path, struct node *node)
{
    struct tree_entry *entry = make(path);

    link_out(entry);
    set_node(entry, node);
    entry->state = TREE_HELD;
    if (entry->covers_real_name)
        tree_remove(path);
    return entry;
}

void tree_attach(const char *path, struct tree_entry *entry, bool was_real)
{
    bool had_entry = tree_find(path).entry;
    struct tree_entry *old = make(path), *parent = old->parent;
    const char *name = strrchr(path, '/') + 1;

    entry->covers_real_name = had_entry ? old->covers_real_name : was_real;
    destroy(old);
    link_in(entry, parent, name, strlen(name));
}

void tree_hold(const char *path, struct node *node, bool was_real)
{
    struct tree_entry *entry = shared_alloc(sizeof *entry);

    entry->state = TREE_HELD;
    set_node(entry, node);
    tree_attach(path, entry, was_real);
}

void tree_forget(const char *path)
{
    struct tree_entry *entry = tree_find(path).entry;

    if (entry && entry != &root)
        destroy(entry);
}

void tree_remove(const char *path)
{
    bool covers_real_name = make(path)->covers_real_name;

    tree_forget(path);
    if (covers_real_name) {
        struct tree_entry *entry = make(path);

        entry->state = TREE_GONE;
        set_node(entry, NULL);
    }
}

void tree_hide(const char *path)
{
    struct tree_entry *entry = make(path);

    entry->state = TREE_HIDDEN;
    entry->covers_real_name = true;
}

void tree_note_change(const char *path, struct node *node)
{
    set_node(make(path), node);
}

static void write_path(const struct tree_entry *entry, char *path, size_t capacity)
{
    char *start = path + capacity - 1;

    *start = '\0';
    for (size_t length; entry != &root && (length = strlen(entry->name)) < (size_t)(start - path);
         entry = entry->parent) {
        start = memcpy(start - length, entry->name, length);
        *--start = '/';
    }
    memmove(path, start, strlen(start) + 1);
}

static const struct tree_entry *next_in_order(const struct tree_entry *entry)
{
    if (entry->children.first)
        return LIST_ITEM(entry->children.first, struct tree_entry, in_parent);
    while (entry && !entry->in_parent.next)
        entry = entry->parent;
    return entry ? LIST_ITEM(entry->in_parent.next, struct tree_entry, in_parent) : NULL;
}

/* A directory counts only if there is nothing in it to name instead. */
uint64_t tree_count_changes(char *first, size_t capacity)
{
    const struct tree_entry *earliest = NULL;
    uint64_t count = 0;

    for (const struct tree_entry *entry = &root; entry; entry = next_in_order(entry)) {
        if (!entry->change || entry->children.first || (entry->node && entry->node->is_real))
            continue;
        count++;
        if (!earliest || entry->change < earliest->change)
            earliest = entry;
    }
    if (earliest)
        write_path(earliest, first, capacity);
    return count;
}
