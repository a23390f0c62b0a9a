#include "engine/fs/names.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/fs/events.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/crossing.h"
#include "engine/fs/layer/names.h"
#include "engine/fs/layer/tree.h"
#include "engine/io/directories.h"
#include "engine/io/inotify.h"

long names_prepare(struct place *place)
{
    if (place->kind != PLACE_HOST)
        return path_below(place->path, "/proc") ? -ENOENT : -EACCES;
    if (!place->is_in_real_tree)
        return 0;
    /* The host applies it, since a directory with a default access list does not. */
    umask(current->directories->umask);
    if (!place->host_path) { /* hidden so far */
        tree_forget(place->real);
        place->host_fd = place->plain_fd;
        place->host_path = place->plain_path;
    }
    return 0;
}

long names_finish(struct place *place, long result)
{
    if (place->is_in_real_tree) {
        if (result >= 0 &&
            fstatat(place->host_fd, place->host_path, &place->host_status, AT_SYMLINK_NOFOLLOW) < 0)
            result = host_result(-1);
        if (result >= 0)
            place->node = node_create(&place->host_status);
    }
    if (result < 0)
        return result;
    place->exists = true;
    events_entry_changed(place, place_mode(place), IN_CREATE, 0);
    return 0;
}

static long find_new_name(struct place *place, int directory_fd, const char *path, mode_t mode)
{
    long error = place_resolve(place, directory_fd, path, PLACE_NAME_ITSELF);

    if (error)
        return error;
    if (place->exists)
        return -EEXIST;
    return place->wants_directory && !S_ISDIR(mode) ? -ENOENT : names_prepare(place);
}

long names_make_directory(int directory_fd, const char *path, mode_t mode)
{
    struct place place;
    long error = find_new_name(&place, directory_fd, path, S_IFDIR | (mode & ALLPERMS));

    if (error)
        return error;
    return names_finish(&place, place.is_in_real_tree
                                    ? host_result(mkdirat(place.host_fd, place.host_path, mode))
                                    : layer_create(&place, S_IFDIR | (mode & ALLPERMS), 0, NULL));
}

static long make_node(struct place *place, int directory_fd, const char *path, mode_t mode,
                      dev_t device)
{
    long error = find_new_name(place, directory_fd, path, mode);

    if (error)
        return error;
    if (place->is_in_real_tree)
        return names_finish(place,
                            host_result(mknodat(place->host_fd, place->host_path, mode, device)));
    if ((error = layer_create(place, mode, device, NULL)))
        return error;
    if (S_ISREG(mode))
        close(host_file_start_contents(place->node));
    return names_finish(place, 0);
}

long names_make_node(int directory_fd, const char *path, mode_t mode, dev_t device)
{
    struct place place;

    mode = (mode & S_IFMT ?: S_IFREG) | (mode & ALLPERMS);
    if (!S_ISREG(mode) && !S_ISCHR(mode) && !S_ISBLK(mode) && !S_ISFIFO(mode) && !S_ISSOCK(mode))
        return S_ISDIR(mode) ? -EPERM : -EINVAL;
    return make_node(&place, directory_fd, path, mode, device);
}

long fs_create_socket(const char *path, mode_t mode, struct stat *status)
{
    struct place place;
    long error = make_node(&place, AT_FDCWD, path, S_IFSOCK | (mode & ALLPERMS), 0);

    if (error)
        return error == -EEXIST ? -EADDRINUSE : error;
    return place_stat(&place, status);
}

long names_make_symbolic_link(const char *target, int directory_fd, const char *path)
{
    struct place place;
    long error = target[0] ? find_new_name(&place, directory_fd, path, S_IFLNK) : -ENOENT;

    if (error)
        return error;
    return names_finish(&place, place.is_in_real_tree
                                    ? host_result(symlinkat(target, place.host_fd, place.host_path))
                                    : layer_create(&place, S_IFLNK | ACCESSPERMS, 0, target));
}

long names_link(int old_directory_fd, const char *old_path, int directory_fd, const char *path,
                int at_flags)
{
    struct place old, new;
    int follow = at_flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW;
    long error = place_find(&old, old_directory_fd, old_path, follow | (at_flags & AT_EMPTY_PATH));

    if (error || (error = find_new_name(&new, directory_fd, path, S_IFREG)))
        return error;
    if (old.kind != PLACE_HOST || place_node(&old)->is_real != new.is_in_real_tree)
        return -EXDEV;
    error = new.is_in_real_tree
                ? host_result(linkat(old.host_fd, old.host_path, new.host_fd, new.host_path,
                                     old.file ? AT_SYMLINK_FOLLOW : 0))
                : layer_link(&old, &new);
    if (error)
        return error;
    node_status_changed(place_node(&old));
    events_self(place_node(&old), place_mode(&old), IN_ATTRIB);
    events_entry_changed(&new, place_mode(&old), IN_CREATE, 0);
    return 0;
}

/* For a place whose name has just gone. */
static void note_lost_link(const struct place *place, struct node *node)
{
    mode_t mode = place_mode(place);

    host_file_note_removed(node, place->path);
    node_status_changed(node);
    if (S_ISDIR(mode))
        place_forget_directories();
    else
        events_self(node, mode, IN_ATTRIB);
    if (S_ISDIR(mode) || place->host_status.st_nlink == 1) {
        events_self(node, mode, IN_DELETE_SELF);
        node->is_removed = true;
        node_drop_if_unused(node);
        if (node->is_real)
            node_forget(node);
    }
}

static long remove_name(const struct place *place, int at_flags)
{
    if (!place->exists)
        return -ENOENT;
    if (place->kind != PLACE_HOST)
        return -EPERM;

    struct node *node = node_hold(place_node(place));
    long error = place->is_in_real_tree
                     ? host_result(unlinkat(place->host_fd, place->host_path, at_flags))
                     : layer_remove(place, at_flags);

    if (!error) {
        note_lost_link(place, node);
        events_entry_changed(place, place_mode(place), IN_DELETE, 0);
    }
    node_release(node);
    return error;
}

long names_unlink(int directory_fd, const char *path)
{
    struct place place;
    long error = place_resolve(&place, directory_fd, path, PLACE_NAME_ITSELF);

    if (error)
        return error;
    if (place.exists && (place.ending != ENDS_IN_NAME || place.wants_directory))
        return S_ISDIR(place_mode(&place)) ? -EISDIR : -ENOTDIR;
    return remove_name(&place, 0);
}

long names_remove_directory(int directory_fd, const char *path)
{
    static const int errors[] = {
        [ENDS_IN_DOT] = EINVAL, [ENDS_IN_DOTS] = ENOTEMPTY, [ENDS_IN_ROOT] = EBUSY};
    struct place place;
    long error = place_resolve(&place, directory_fd, path, PLACE_NAME_ITSELF);

    if (error)
        return error;
    return place.ending == ENDS_IN_NAME ? remove_name(&place, AT_REMOVEDIR) : -errors[place.ending];
}

static long check_rename(const struct place *old, const struct place *new, unsigned flags)
{
    if (old->kind != new->kind)
        return -EXDEV;
    if (old->ending != ENDS_IN_NAME)
        return -EBUSY;
    if (new->ending != ENDS_IN_NAME)
        return flags & RENAME_NOREPLACE ? -EEXIST : -EBUSY;
    if (!old->exists || (flags & RENAME_EXCHANGE && !new->exists))
        return -ENOENT;
    if (flags & RENAME_NOREPLACE && new->exists)
        return -EEXIST;
    if (!S_ISDIR(place_mode(old)) &&
        (old->wants_directory || (new->wants_directory && !(flags & RENAME_EXCHANGE))))
        return -ENOTDIR;
    return old->kind == PLACE_HOST ? 0 : -EPERM;
}

static void note_move(const struct place *from, const struct place *to)
{
    struct node *node = place_node(from);
    mode_t mode = place_mode(from);
    uint32_t cookie = inotify_new_cookie();

    if (S_ISDIR(mode))
        place_forget_directories();
    node_status_changed(node);
    events_entry_changed(from, mode, IN_MOVED_FROM, cookie);
    events_entry_changed(to, mode, IN_MOVED_TO, cookie);
    events_self(node, mode, IN_MOVE_SELF);
}

/* RENAME_NOREPLACE is settled before, since not every file system has it. */
static long move(const struct place *old, const struct place *new, bool exchanges)
{
    if (old->is_in_real_tree && new->is_in_real_tree)
        return host_result(renameat2(old->host_fd, old->host_path, new->host_fd, new->host_path,
                                     exchanges ? RENAME_EXCHANGE : 0));
    if (!old->is_in_real_tree && !new->is_in_real_tree)
        return layer_rename(old, new, exchanges);

    long error = exchanges ? -EINVAL : layer_check_rename(old, new, false);

    if (error || old->node == new->node)
        return error;
    return new->is_in_real_tree ? crossing_into_real(old, new) : crossing_out_of_real(old, new);
}

static void note_rename(const struct place *old, const struct place *new, bool exchanges)
{
    if (new->exists && !exchanges)
        host_file_note_removed(new->node, new->path);
    host_file_note_moved(old->node, old->path, exchanges ? new->node : NULL, new->path);
    note_move(old, new);
    if (exchanges)
        note_move(new, old);
    else if (new->exists)
        note_lost_link(new, new->node);
}

long names_rename(int old_directory_fd, const char *old_path, int directory_fd, const char *path,
                  unsigned flags)
{
    struct place old, new;
    long error = place_resolve(&old, old_directory_fd, old_path, PLACE_NAME_ITSELF);

    if (error || (error = place_resolve(&new, directory_fd, path, PLACE_NAME_ITSELF)) ||
        (error = check_rename(&old, &new, flags)) || (!new.exists && (error = names_prepare(&new))))
        return error;
    old.node = node_hold(place_node(&old));
    new.node = new.exists ? node_hold(place_node(&new)) : NULL;
    error = move(&old, &new, flags & RENAME_EXCHANGE);
    if (!error && old.node != new.node)
        note_rename(&old, &new, flags & RENAME_EXCHANGE);
    node_release(old.node);
    if (new.node)
        node_release(new.node);
    return error;
}
