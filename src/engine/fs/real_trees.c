#include "engine/fs/real_trees.h"

#include "engine/fs/path.h"
#include "engine/machine/settings.h"

const char *real_tree_of(const char *path)
{
    for (const char *tree = settings->real_trees; *tree; tree += strlen(tree) + 1)
        if (!tree[1] || path_below(path, tree))
            return tree;
    return NULL;
}

bool real_tree_is_within(const char *path)
{
    for (const char *tree = settings->real_trees; *tree; tree += strlen(tree) + 1)
        if (path_below(tree, path))
            return true;
    return false;
}
