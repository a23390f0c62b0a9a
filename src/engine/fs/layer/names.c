#include "engine/fs/layer/names.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/fs/directory.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/crossing.h"
#include "engine/fs/layer/tree.h"
#include "engine/fs/portable.h"
#include "engine/fs/real_trees.h"
#include "engine/fs/rights.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"

/* Whether the name may be made, or else taken from the file that has it. */
static long check_name(const struct place *place)
{
    struct place parent;
    long error = place_of_parent(&parent, place);

    if (error)
        return error;
    return place->exists ? rights_check_removal(&parent, place)
                         : rights_check(&parent, W_OK | X_OK, false);
}

static long create_node(const struct place *directory, mode_t mode, dev_t device,
                        struct node **node)
{
    long error = rights_check(directory, W_OK | X_OK, false);

    if (error)
        return error;
    if ((S_ISBLK(mode) || (S_ISCHR(mode) && device)) && !credentials_capable(CAP_MKNOD))
        return -EPERM;

    struct stat status = rights_for_new_file(directory, mode);

    status.st_rdev = S_ISBLK(mode) || S_ISCHR(mode) ? device : 0;
    *node = node_create_private(&status);
    rights_set(*node, status.st_mode, status.st_uid, status.st_gid);
    (*node)->knows_default_rights = true;
    (*node)->default_rights = place_node(directory)->default_rights;
    return 0;
}

long layer_create(struct place *place, mode_t mode, dev_t device, const char *link_text)
{
    struct place parent;
    struct node *node;
    long error = place_of_parent(&parent, place);

    if (error || (error = create_node(&parent, mode, device, &node)))
        return error;
    node->added_links = 1;
    node->link_text = link_text ? shared_strdup(link_text) : NULL;
    tree_hold(place->real, node, false);
    node_release(node);
    return place_look(place);
}

long layer_create_unnamed(const struct place *directory, mode_t mode, struct node **node)
{
    long error = create_node(directory, S_IFREG | mode, 0, node);

    if (!error)
        (*node)->is_removed = true;
    return error;
}

/* Before a name in the layer leads to a file of the host's. */
static struct node *remember_host_path(const struct place *place)
{
    struct node *node = place_node(place);

    if (node->host_path || !node->host_inode)
        return node;
    if (place->file)
        node->host_path = host_copy_target(host_file_of(place->file)->host_fd);
    else
        node->host_path = shared_strdup(
            place->host_path == place->plain_path ? place->real : place->moved_buffer);
    return node;
}

/* As with fs.protected_hardlinks, which distributions turn on. */
static bool may_link(const struct place *old)
{
    mode_t mode = place_mode(old);

    return rights_owns(&old->host_status) || (S_ISREG(mode) && !(mode & S_ISUID) &&
                                              (mode & (S_ISGID | S_IXGRP)) != (S_ISGID | S_IXGRP) &&
                                              rights_check(old, R_OK | W_OK, false) == 0);
}

long layer_link(const struct place *old, const struct place *new)
{
    long error = may_link(old) ? check_name(new) : -EPERM;
    const struct node *known = place_node(old);

    if (error || S_ISDIR(place_mode(old)))
        return error ?: -EPERM;
    if (known->is_removed && !known->may_get_name)
        return -ENOENT;

    struct node *node = remember_host_path(old);

    node->added_links++;
    node->is_removed = node->may_get_name = false;
    tree_hold(new->real, node, false);
    return 0;
}

static void lose_link(const struct place *place)
{
    struct node *node = place_node(place);

    node->added_links--;
    node->is_removed = S_ISDIR(place_mode(place)) || place->host_status.st_nlink == 1;
}

void layer_drop_name(const struct place *place)
{
    lose_link(place);
    tree_remove(place->real);
}

static long check_kind(const struct place *victim, bool is_directory)
{
    if (S_ISDIR(place_mode(victim)) != is_directory)
        return is_directory ? -ENOTDIR : -EISDIR;
    return is_directory ? directory_check_empty(victim) : 0;
}

long layer_remove(const struct place *place, bool is_directory)
{
    long error = check_name(place);

    if (error || (error = check_kind(place, is_directory)))
        return error;
    if (place->is_held && place->node->is_real)
        crossing_remove_kept(place->node);
    layer_drop_name(place);
    return 0;
}

/* A directory that moves to another has its entry ".." rewritten. */
static long check_move(const struct place *from, const struct place *to)
{
    size_t length = path_last_name(from->real) - from->real;
    bool keeps_parent =
        strncmp(from->real, to->real, length) == 0 && !strchr(to->real + length, '/');

    if (!S_ISDIR(place_mode(from)))
        return 0;
    if (!from->is_in_real_tree && real_tree_is_within(from->real)) {
        caveat(CAVEAT_UNMODELLED_CALL,
               "the program could not move '%s', since only a part of it is "
               "given to --write; give all of its parent",
               from->path);
        return -EBUSY;
    }
    return keeps_parent ? 0 : rights_check(from, W_OK, false);
}

long layer_check_rename(const struct place *old, const struct place *new, bool exchanges)
{
    const char *below_old = path_below(new->real, old->real),
               *below_new = path_below(old->real, new->real);
    long error;

    if (below_old && *below_old)
        return -EINVAL;
    if (below_new && *below_new)
        return exchanges ? -EINVAL : -ENOTEMPTY;
    if (new->exists && place_node(old) == place_node(new))
        return 0;
    if ((error = check_name(old)) || (error = check_name(new)))
        return error;
    if (exchanges)
        return check_move(old, new) ?: check_move(new, old);
    if (new->exists && S_ISDIR(place_mode(new)) != S_ISDIR(place_mode(old)))
        return check_kind(new, S_ISDIR(place_mode(old)));
    if ((error = check_move(old, new)))
        return error;
    return new->exists ? check_kind(new, S_ISDIR(place_mode(old))) : 0;
}

long layer_rename(const struct place *old, const struct place *new, bool exchanges)
{
    long error = layer_check_rename(old, new, exchanges);

    if (error || (new->exists &&place_node(old) == place_node(new)))
        return error;

    struct tree_entry *moved = tree_detach(old->real, remember_host_path(old));

    if (exchanges)
        tree_attach(old->real, tree_detach(new->real, remember_host_path(new)), false);
    else if (new->exists)
        lose_link(new);
    tree_attach(new->real, moved, new->exists && !exchanges);
    return 0;
}

void layer_note_change_at(const char *path, struct node *node)
{
    char buffer[PATH_CANONICAL_BYTES];

    if (node->host_inode && !node->is_removed && !path_is_deleted(path))
        tree_note_change(portable_real_path(path, buffer), node);
}

void layer_note_change(const struct place *place)
{
    layer_note_change_at(place->path, place_node(place));
}
