#include "engine/fs/layer/crossing.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "engine/fs/attributes.h"
#include "engine/fs/directory.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/contents.h"
#include "engine/fs/layer/names.h"
#include "engine/fs/layer/scratch.h"
#include "engine/fs/layer/tree.h"
#include "engine/fs/real_trees.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"

#define KEPT_SUFFIX ".steady-kept"

struct kept_file {
    struct list_node in_run;
    char *old_path, *kept_path;
};

/* A private file, and where its copy lies below the top of the copy. */
struct copied_file {
    struct node *node;
    char *rest;
};

typedef VECTOR(struct copied_file) copied_list;

static RUN_SHARED struct list kept_files;

static const char *whole_path(const struct place *place)
{
    return !place->host_path || place->host_path == place->plain_path ? place->real
                                                                      : place->moved_buffer;
}

static long copy_data(const struct place *from, const char *to)
{
    struct node *node = place_node(from);
    struct stat status;

    if (node->contents)
        contents_complete(node->contents, from->path);

    long source =
        node->contents
            ? scratch_open(node->contents->number, O_RDONLY)
            : host_descriptor(openat(from->host_fd, from->host_path, O_RDONLY | O_CLOEXEC));

    if (source < 0)
        return source;

    int copy = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    /* The guest may have synced its file, and takes the rename for a safe replacement. */
    bool failed = copy < 0 || fstat(source, &status) < 0 || ftruncate(copy, status.st_size) < 0 ||
                  contents_copy_range(source, copy, 0, status.st_size) < 0 || fsync(copy) < 0;
    long error = host_result(failed ? -1 : 0);

    close(source);
    if (copy >= 0)
        close(copy);
    return error;
}

static long copy_link(const struct place *from, const char *to)
{
    char text[PATH_MAX + 1];
    long length = place_read_link(from, text);

    if (length < 0)
        return length;
    text[length] = '\0';
    return host_result(symlink(text, to));
}

/* As with mv, an owner or attribute that cannot be kept is no failure. */
static long copy_status(const struct place *from, const char *to)
{
    struct node *node = place_node(from);
    const struct timespec times[] = {node_time_to_store(node->accessed),
                                     node_time_to_store(node->modified)};

    attributes_take_over_extended(from);
    LIST_FOR_EACH(struct node_attribute, attribute, &node->attributes, in_node)
        lsetxattr(to, attribute->name, attribute->value, attribute->size, 0);
    host_result(lchown(to, from->host_status.st_uid, from->host_status.st_gid));
    utimensat(AT_FDCWD, to, times, AT_SYMLINK_NOFOLLOW);
    return S_ISLNK(place_mode(from)) ? 0 : host_result(chmod(to, place_mode(from) & ALLPERMS));
}

static long copy_tree(const struct place *from, const char *top, const char *rest,
                      copied_list *copied);

static long copy_children(const struct place *from, const char *top, const char *rest,
                          copied_list *copied)
{
    struct place *child = xcalloc(1, sizeof *child);
    struct listing listing = {0};
    long error = directory_list_place(&listing, from);

    for (size_t i = 2; !error && i < listing.count; i++) { /* after the dots */
        char *path = xasprintf("%s/%s", from->path, listing.entries[i].name);
        char *below = xasprintf("%s/%s", rest, listing.entries[i].name);

        error = place_find_quietly(child, path) ?: copy_tree(child, top, below, copied);
        free(path);
        free(below);
    }
    listing_clear(&listing);
    free(child);
    return error;
}

static long copy_tree(const struct place *from, const char *top, const char *rest,
                      copied_list *copied)
{
    char *to = xasprintf("%s%s", top, rest);
    mode_t mode = place_mode(from);
    long error = S_ISREG(mode)   ? copy_data(from, to)
                 : S_ISLNK(mode) ? copy_link(from, to)
                 : S_ISDIR(mode)
                     ? host_result(mkdir(to, S_IRWXU)) ?: copy_children(from, top, rest, copied)
                     : host_result(mknod(to, mode, from->host_status.st_rdev));

    error = error ?: copy_status(from, to);
    /* A file with other names stays private under those. */
    if (!error && (S_ISDIR(mode) || from->host_status.st_nlink == 1))
        VECTOR_PUSH(copied, (struct copied_file){place_node(from), xstrdup(rest)});
    free(to);
    return error;
}

static int remove_visited(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

static void adopt(const struct copied_file *file, const char *top)
{
    char *path = xasprintf("%s%s", top, file->rest);
    struct stat status;

    if (lstat(path, &status) == 0) {
        host_file_move_all(file->node, path);
        node_become_real(file->node, &status);
    }
    free(path);
}

long crossing_into_real(const struct place *old, const struct place *new)
{
    struct node *node = place_node(old);
    const char *target = whole_path(new);

    if (old->is_held && node->is_real) {
        if (rename(node->host_path, target) < 0)
            return host_result(-1);
        tree_remove(old->real);
        return 0;
    }

    char *temporary =
        xasprintf("%.*s.steady-%d", (int)(path_last_name(target) - target), target, getpid());
    copied_list copied = {0};
    long error = copy_tree(old, temporary, "", &copied) ?: host_result(rename(temporary, target));

    if (error)
        nftw(temporary, remove_visited, 16, FTW_DEPTH | FTW_PHYS);
    for (size_t i = 0; i < copied.count; i++) {
        if (!error)
            adopt(&copied.items[i], target);
        free(copied.items[i].rest);
    }
    if (!error && node->is_real)
        tree_remove(old->real);
    else if (!error)
        layer_drop_name(old);
    free(copied.items);
    free(temporary);
    return error;
}

/* At the top of its tree, so that it holds up the removal of no directory. */
static char *choose_kept_path(const char *path)
{
    const char *tree = real_tree_of(path);
    char *stem = strcmp(tree, path) == 0
                     ? xstrdup(path)
                     : xasprintf("%s/%.200s", tree[1] ? tree : "", path_last_name(path));
    char *kept = xasprintf("%s" KEPT_SUFFIX, stem);

    for (unsigned number = 1; faccessat(AT_FDCWD, kept, F_OK, AT_SYMLINK_NOFOLLOW) == 0; number++) {
        free(kept);
        kept = xasprintf("%s" KEPT_SUFFIX ".%u", stem, number);
    }
    free(stem);
    return kept;
}

long crossing_out_of_real(const struct place *old, const struct place *new)
{
    struct node *node = place_node(old);
    char *kept_path = choose_kept_path(whole_path(old));
    long error = host_result(renameat(old->host_fd, old->host_path, AT_FDCWD, kept_path));

    if (!error) {
        struct kept_file *kept = shared_alloc(sizeof *kept);

        *kept = (struct kept_file){.old_path = shared_strdup(whole_path(old)),
                                   shared_strdup(kept_path)};
        list_append(&kept_files, &kept->in_run);
        shared_free(node->host_path);
        node->host_path = shared_strdup(kept_path);
        if (new->exists)
            layer_drop_name(new);
        tree_hide(kept_path);
        tree_hold(new->real, node, false);
    }
    free(kept_path);
    /* mv would answer EXDEV with a copy and a removal. */
    return error == -EXDEV ? -EBUSY : error;
}

void crossing_remove_kept(const struct node *node)
{
    remove(node->host_path);
}

void crossing_finish(void)
{
    struct stat status;

    LIST_FOR_EACH(struct kept_file, kept, &kept_files, in_run) {
        if (lstat(kept->kept_path, &status) < 0)
            continue;

        bool is_back =
            lstat(kept->old_path, &status) < 0 && rename(kept->kept_path, kept->old_path) == 0;

        warn_user(
            "the program moved '%s' to a place that --write does not cover, so it is kept as '%s'",
            kept->old_path, is_back ? kept->old_path : kept->kept_path);
    }
}
