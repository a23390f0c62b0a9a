/* The names that the run has changed, as a tree in memory above the real file system.
 *
 * The tree has an entry for each such name, and for the directories that lead to it. A name with no
 * entry is looked up on the host, in the real directory that its nearest entry stands for. So to
 * rename a real directory, its entry is moved, and nothing is copied. All paths here are real ones:
 * see portable.h. */
#pragma once

#include "base/list.h"
#include "engine/fs/node.h"

enum tree_state {
    TREE_THROUGH, /* the real name, if there is one */
    TREE_GONE,    /* the run has removed the real name */
    TREE_HIDDEN,  /* the real name is steady's own */
    TREE_HELD,    /* the name leads to `node` */
};

struct tree_entry {
    struct tree_entry *parent;
    struct list_node in_parent;
    struct list children;
    char *name;
    enum tree_state state;
    struct node *node;     /* held; also of a real file that the run has changed */
    bool covers_real_name; /* which would show again without this entry */
    uint64_t change;       /* numbers the entries in the order of their first changes; or 0 */
};

struct tree_answer {
    struct tree_entry *entry; /* of the whole path, or null */
    struct tree_entry *base;  /* the deepest on the path that is not TREE_THROUGH, or null */
    const char *rest;         /* what follows `base`: nothing, or a slash and more */
};

struct tree_answer tree_find(const char *path);
struct tree_entry *tree_child(const struct tree_entry *directory, const char *name);

/* Gives a name to a node. Whatever had it is gone. `was_real` says that it had no entry so far. */
void tree_hold(const char *path, struct node *node, bool was_real);
void tree_remove(const char *path);
void tree_hide(const char *path);

/* Lets the real name show again. */
void tree_forget(const char *path);

/* Takes the name with all that lies below it out of the tree, for `tree_attach` to put elsewhere.
 */
struct tree_entry *tree_detach(const char *path, struct node *node);
void tree_attach(const char *path, struct tree_entry *entry, bool was_real);

/* For a file that has changed under its old name. */
void tree_note_change(const char *path, struct node *node);

/* How many names differ from the real ones, and the path of the one that changed first. */
uint64_t tree_count_changes(char *first, size_t capacity);
