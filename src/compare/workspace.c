#include "compare/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/interrupt.h"
#include "base/path.h"
#include "base/user_cache.h"
#include "compare/git.h"
#include "compare/search_paths.h"

static struct workspace *open_one;

__attribute__((destructor)) static void remove_open_one(void)
{
    if (open_one)
        path_remove_tree(open_one->home);
}

/* The first that is free, so that the path is the same each time. */
static void claim_home(struct workspace *workspace)
{
    char *cache = user_cache_directory("trees");

    for (unsigned slot = 0; !workspace->home; slot++) {
        char *lock = xasprintf("%s/%02u.lock", cache, slot), *name = xasprintf("%02u", slot);
        char *home = path_resolve(cache, name);
        int fd = open(lock, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
        bool is_ours = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0;

        if (!is_ours && errno != EWOULDBLOCK)
            die_errno("cannot lock '%s' (XDG_CACHE_HOME chooses its place)", lock);
        if (is_ours && path_remove_tree(home) && mkdir(home, S_IRWXU) == 0) {
            workspace->home = xstrdup(home);
            workspace->lock_fd = fd;
        } else if (is_ours && access(home, F_OK) != 0) {
            die("cannot make the directory '%s' (XDG_CACHE_HOME chooses its place)", home);
        } else {
            close(fd);
        }
        free(lock);
        free(name);
        free(home);
    }
    free(cache);
}

struct workspace *workspace_open(const char *suite_directory)
{
    struct workspace *workspace = xcalloc(1, sizeof *workspace);
    char *directory = path_resolve(".", suite_directory);

    workspace->root = git_root(directory);
    if (!path_within(directory, workspace->root))
        die("the suite must lie in the working tree '%s'", workspace->root);
    interrupt_catch();
    claim_home(workspace);
    open_one = workspace;
    interrupt_before_death(remove_open_one);
    workspace->tree = xasprintf("%s/tree", workspace->home);
    workspace->directory =
        xasprintf("%s%s", workspace->tree, path_within(directory, workspace->root));
    search_paths_redirect(workspace->root, workspace->tree);
    free(directory);
    return workspace;
}

static void move(const char *from, const char *to)
{
    if (rename(from, to) != 0 && errno != ENOENT)
        die_errno("cannot rename '%s'", from);
}

void workspace_place(struct workspace *workspace, enum side side)
{
    if (side == workspace->placed)
        return;

    char *leaving = xasprintf("%s/%d", workspace->home, workspace->placed);
    char *coming = xasprintf("%s/%d", workspace->home, side);

    move(workspace->tree, leaving);
    move(coming, workspace->tree);
    workspace->placed = side;
    free(leaving);
    free(coming);
}

void workspace_fill(struct workspace *workspace, enum side side, const char *commit)
{
    workspace_place(workspace, side);
    if (!path_remove_tree(workspace->tree))
        die("cannot remove the last build from '%s'", workspace->tree);
    git_copy(workspace->root, commit, workspace->tree);
    path_make_directories(workspace->directory);
}

void workspace_close(struct workspace *workspace)
{
    if (!workspace)
        return;
    remove_open_one();
    open_one = NULL;
    interrupt_reraise();
    interrupt_release();
    close(workspace->lock_fd);
    free(workspace->root);
    free(workspace->tree);
    free(workspace->directory);
    free(workspace->home);
    free(workspace);
}
