#include "engine/fs/names.h"

#include <fcntl.h>
#include <unistd.h>

#include "engine/fs/events.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/io/directories.h"
#include "engine/io/inotify.h"
#include "engine/machine/model.h"

mode_t names_masked(mode_t mode)
{
    return mode & ALLPERMS & ~current->directories->umask;
}

long names_prepare(struct place *place)
{
    if (place->kind != PLACE_HOST)
        return path_below(place->path, "/proc") ? -ENOENT : -EACCES;
    if (!place->root)
        return 0;
    long directory = temporary_directory(place->root);

    if (directory < 0)
        return directory;
    place->host_fd = directory;
    place->host_path = path_last_name(place->host_path);
    place->is_private = true;
    return 0;
}

static void entry_changed(const struct place *place, mode_t mode, uint32_t event, uint32_t cookie)
{
    if (place->root && place->is_private)
        temporary_name_changed(place->root, path_last_name(place->host_path));
    events_entry_changed(place, mode, event, cookie);
}

struct node *names_created(struct place *place)
{
    struct node *node = node_create(&place->host_status);

    place->exists = true;
    entry_changed(place, place_mode(place), IN_CREATE, 0);
    return node;
}

void names_note_attempt(const struct place *place, mode_t mode)
{
    /* A directory that is open to others is more likely from `mkdir -p`. */
    if (place->root && !(S_ISDIR(mode) && mode & (S_IRWXG | S_IRWXO)))
        temporary_note_attempt(place->root, path_last_name(place->path),
                               place->exists && !place->is_private);
}

static long find_new_name(struct place *place, int directory_fd, const char *path, mode_t mode)
{
    long error = place_resolve(place, directory_fd, path, PLACE_NAME_ITSELF);

    if (error)
        return error;
    if (S_ISDIR(mode))
        names_note_attempt(place, mode);
    if (place->exists)
        return -EEXIST;
    return place->wants_directory && !S_ISDIR(mode) ? -ENOENT : names_prepare(place);
}

/* `result` is that of the host call that made it. */
static long finish_creating(struct place *place, int result)
{
    if (result < 0 ||
        fstatat(place->host_fd, place->host_path, &place->host_status, AT_SYMLINK_NOFOLLOW) < 0)
        return host_result(-1);
    names_created(place);
    return 0;
}

long names_make_directory(int directory_fd, const char *path, mode_t mode)
{
    struct place place;
    long error = find_new_name(&place, directory_fd, path, S_IFDIR | (mode & ALLPERMS));

    if (error)
        return error;
    return finish_creating(&place, mkdirat(place.host_fd, place.host_path, names_masked(mode)));
}

static long make_node(struct place *place, int directory_fd, const char *path, mode_t mode,
                      dev_t device)
{
    long error = find_new_name(place, directory_fd, path, mode);

    if (error)
        return error;
    mode = (mode & S_IFMT) | names_masked(mode);
    return finish_creating(place, mknodat(place->host_fd, place->host_path, mode, device));
}

long names_make_node(int directory_fd, const char *path, mode_t mode, dev_t device)
{
    struct place place;

    return S_ISDIR(mode) ? -EPERM : make_node(&place, directory_fd, path, mode, device);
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
    return finish_creating(&place, symlinkat(target, place.host_fd, place.host_path));
}

long names_link(int old_directory_fd, const char *old_path, int directory_fd, const char *path,
                int at_flags)
{
    struct place old, new;
    int follow = at_flags & AT_SYMLINK_FOLLOW ? 0 : AT_SYMLINK_NOFOLLOW;
    long error = place_find(&old, old_directory_fd, old_path, follow | (at_flags & AT_EMPTY_PATH));

    if (error || (error = find_new_name(&new, directory_fd, path, S_IFREG)))
        return error;
    if (old.kind != PLACE_HOST)
        return -EXDEV;
    if (linkat(old.host_fd, old.host_path, new.host_fd, new.host_path,
               old.file ? AT_SYMLINK_FOLLOW : 0) < 0)
        return host_result(-1);
    node_status_changed(place_node(&old));
    events_self(place_node(&old), place_mode(&old), IN_ATTRIB);
    entry_changed(&new, place_mode(&old), IN_CREATE, 0);
    return 0;
}

static void name_went(mode_t mode)
{
    host_file_names_changed(mode);
    if (S_ISDIR(mode))
        place_forget_directories();
}

/* For a place whose name has just gone. */
static void note_lost_link(const struct place *place)
{
    struct node *node = place_node(place);
    mode_t mode = place_mode(place);

    name_went(mode);
    node_status_changed(node);
    if (!S_ISDIR(mode))
        events_self(node, mode, IN_ATTRIB);
    if (S_ISDIR(mode) || place->host_status.st_nlink == 1) {
        events_self(node, mode, IN_DELETE_SELF);
        node_forget(node);
    }
}

static long remove_name(const struct place *place, int at_flags)
{
    if (!place->exists)
        return -ENOENT;
    if (place->kind != PLACE_HOST)
        return -EPERM;
    if (unlinkat(place->host_fd, place->host_path, at_flags) < 0)
        return -errno;
    note_lost_link(place);
    entry_changed(place, place_mode(place), IN_DELETE, 0);
    return 0;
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

    name_went(mode);
    node_status_changed(node);
    entry_changed(from, mode, IN_MOVED_FROM, cookie);
    entry_changed(to, mode, IN_MOVED_TO, cookie);
    events_self(node, mode, IN_MOVE_SELF);
}

long names_rename(int old_directory_fd, const char *old_path, int directory_fd, const char *path,
                  unsigned flags)
{
    struct place old, new;
    long error = place_resolve(&old, old_directory_fd, old_path, PLACE_NAME_ITSELF);

    if (error || (error = place_resolve(&new, directory_fd, path, PLACE_NAME_ITSELF)) ||
        (error = check_rename(&old, &new, flags)) || (!new.exists && (error = names_prepare(&new))))
        return error;
    /* RENAME_NOREPLACE is settled above, since not every file system has it. */
    if (renameat2(old.host_fd, old.host_path, new.host_fd, new.host_path, flags & RENAME_EXCHANGE))
        return host_result(-1);
    if (new.exists && place_node(&old) == place_node(&new))
        return 0;
    note_move(&old, &new);
    if (flags & RENAME_EXCHANGE)
        note_move(&new, &old);
    else if (new.exists)
        note_lost_link(&new);
    return 0;
}
