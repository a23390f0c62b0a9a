/* What lies at a place: the private layer's file if it has one there, or else the host's. */
#include "engine/fs/place.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/contents.h"
#include "engine/fs/layer/scratch.h"
#include "engine/fs/layer/tree.h"
#include "engine/fs/portable.h"
#include "engine/fs/real_trees.h"
#include "engine/fs/temporary.h"
#include "engine/io/pipe.h"
#include "engine/machine/outcome.h"

void place_clear(struct place *place)
{
    memset(place, 0, offsetof(struct place, host_buffer));
    place->host_flags = AT_SYMLINK_NOFOLLOW;
}

/* Below a real directory that the run has moved. */
static long aim_below(struct place *place, const char *directory, const char *rest)
{
    if (strlen(directory) + strlen(rest) >= sizeof place->moved_buffer)
        return -ENAMETOOLONG;
    strcpy(stpcpy(place->moved_buffer, directory), rest);
    place->is_in_real_tree = *rest && real_tree_of(directory);
    place->host_path = host_path_from_start(place->moved_buffer, &place->host_fd);
    return 0;
}

static long aim(struct place *place)
{
    struct tree_answer found = tree_find(place->real);
    bool is_hidden = found.base && found.base->state == TREE_HIDDEN;

    place->node = NULL;
    place->host_path = NULL;
    place->is_held = false;
    place->is_in_real_tree = real_tree_of(place->real);
    if (!found.base || (place->is_in_real_tree && !is_hidden)) {
        place->host_fd = place->plain_fd;
        place->host_path =
            temporary_hides(place->real) && !place->is_in_real_tree ? NULL : place->plain_path;
        return 0;
    }
    if (found.base->state != TREE_HELD)
        return 0;
    place->is_held = found.base == found.entry;
    place->node = place->is_held ? found.base->node : NULL;
    return found.base->node->host_path ? aim_below(place, found.base->node->host_path, found.rest)
                                       : 0;
}

static void mark_real(const struct place *place, struct node *node)
{
    if (node->contents && !node->is_real)
        outcome_refuse("the program changed '%s' through a hard link that --write does not cover; "
                       "give --write for both names",
                       place->path);
    node->is_real = true;
}

long place_look(struct place *place)
{
    long error = aim(place);

    if (error)
        return error;
    place->host_status = (struct stat){0};
    place->exists = place->host_path ? fstatat(place->host_fd, place->host_path,
                                               &place->host_status, AT_SYMLINK_NOFOLLOW) == 0
                                     : place->is_held;
    if (!place->exists)
        return !place->host_path || errno == ENOENT ? 0 : -errno;
    place->node = place->node ?: node_find(&place->host_status);
    if (place->node && place->is_in_real_tree)
        mark_real(place, place->node);
    if (place->node)
        node_overlay(place->node, &place->host_status);
    return 0;
}

static const char *copy_directory(char *to, const char *path, const char *if_none)
{
    size_t length = path_last_name(path) - path;

    if (length == 0)
        return if_none;
    *(char *)mempcpy(to, path, MAX(length - 1, 1)) = '\0';
    return to;
}

long place_of_parent(struct place *parent, const struct place *place)
{
    place_clear(parent);
    parent->kind = PLACE_HOST;
    copy_directory(parent->path, place->path, NULL);
    parent->real = copy_directory(parent->host_buffer, place->real, NULL);
    parent->plain_fd = place->plain_fd;
    if (place->plain_path == place->real)
        parent->plain_path = parent->real;
    else if (strlen(place->plain_path) < sizeof parent->moved_buffer)
        parent->plain_path = copy_directory(parent->moved_buffer, place->plain_path, ".");
    else
        return -ENAMETOOLONG;

    long error = place_look(parent);

    return error || parent->exists ? error : -ENOENT;
}

long place_of_file(struct place *place, struct file *file)
{
    if (!file)
        return -EBADF;
    if (pipe_node(file))
        file = pipe_node(file);
    const struct host_file *host = host_file_of(file);
    const struct synthetic *synthetic = synthetic_of_file(file);

    place_clear(place);
    place->kind = host ? PLACE_HOST : synthetic ? PLACE_SYNTHETIC : PLACE_NAMELESS;
    place->exists = true;
    place->file = file;
    strcpy(place->path, host || synthetic ? file->path : "");
    if (synthetic)
        place->synthetic = *synthetic;
    if (!host)
        return 0;
    place->host_fd = AT_FDCWD;
    place->host_path = host->host_fd < 0 ? NULL : host_fd_path(host->host_fd, place->host_buffer);
    place->host_flags = 0;
    place->node = host->node;
    return host_file_status(host, &place->host_status);
}

mode_t place_mode(const struct place *place)
{
    if (place->kind == PLACE_HOST)
        return place->host_status.st_mode;
    return place->kind == PLACE_SYNTHETIC ? place->synthetic.entry->mode : place->file->mode;
}

struct node *place_node(const struct place *place)
{
    struct node *node = place->node ?: node_get(&place->host_status, place->path);

    node->is_real |= place->is_in_real_tree;
    return node;
}

long place_stat(const struct place *place, struct stat *status)
{
    if (place->kind == PLACE_NAMELESS)
        return file_stat(place->file, status);
    if (place->kind == PLACE_SYNTHETIC)
        return synthetic_stat(&place->synthetic, status);

    const struct node *node = place_node(place);
    struct stat basis = place->host_status;

    if (node->contents)
        basis.st_size = scratch_size(node->contents->number);
    else if (!place->file)
        basis.st_size = MAX(basis.st_size - node->origin, 0);
    node_describe(node, &basis, status);
    return 0;
}

long place_read_link(const struct place *place, char *target)
{
    if (place->kind != PLACE_HOST)
        return S_ISLNK(place_mode(place)) ? synthetic_read_link(&place->synthetic, target)
                                          : -EINVAL;
    if (place->node && place->node->link_text)
        return stpcpy(target, place->node->link_text) - target;
    if (place->file)
        return host_result(readlinkat(host_file_of(place->file)->host_fd, "", target, PATH_MAX));
    return host_result(readlinkat(place->host_fd, place->host_path, target, PATH_MAX));
}
