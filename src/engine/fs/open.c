/* Opening a place, whatever lies there. */
#include <unistd.h>

#include "engine/fs/attributes.h"
#include "engine/fs/events.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/contents.h"
#include "engine/fs/layer/names.h"
#include "engine/fs/layer/scratch.h"
#include "engine/fs/names.h"
#include "engine/fs/rights.h"
#include "engine/fs/streams.h"
#include "engine/io/control.h"
#include "engine/io/directories.h"
#include "engine/io/inotify.h"
#include "engine/io/pipe.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"

/* O_TMPFILE includes O_DIRECTORY. */
#define OPEN_UNNAMED (O_TMPFILE & ~O_DIRECTORY)

#define KNOWN_FLAGS                                                                                \
    (O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC |          \
     O_ASYNC | O_DIRECT | O_DIRECTORY | O_NOFOLLOW | O_NOATIME | O_CLOEXEC | O_PATH | O_TMPFILE)

static int access_needed(int flags)
{
    return (flags & O_ACCMODE) == O_RDONLY   ? R_OK
           : (flags & O_ACCMODE) == O_WRONLY ? W_OK
                                             : R_OK | W_OK;
}

/* Direct I/O changes only how long a call takes, and not every file system has it. */
static long open_on_host(const struct place *place, int flags, mode_t mode)
{
    flags &=
        O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_PATH | O_TMPFILE | O_NOATIME | O_SYNC;
    flags |= O_CLOEXEC | O_NOCTTY | (place->file ? 0 : O_NOFOLLOW);
    return host_descriptor(openat(place->host_fd, place->host_path, flags, mode));
}

/* The host's own file is only ever opened to be read. One that the user may only write has no
 * contents to the run either. */
static long open_private(const struct place *place, const struct node *node, int flags,
                         int *host_fd)
{
    int needed = flags & O_PATH ? 0 : access_needed(flags) | (flags & O_TRUNC ? W_OK : 0);
    bool host_checks = !node->has_own_rights && !(needed & W_OK) && !node->contents;
    long result = needed && !host_checks ? rights_check(place, needed, false) : 0;

    if (!result && flags & O_NOATIME && !rights_owns(&place->host_status))
        result = -EPERM;
    if (result || (!node->contents && !place->host_path))
        return result;
    if (node->contents)
        result = scratch_open(node->contents->number, flags & (O_ACCMODE | O_APPEND | O_PATH));
    else if ((result = open_on_host(place, flags & O_PATH, 0)) == -EACCES && needed == W_OK)
        result = open_on_host(place, O_PATH, 0);
    *host_fd = (int)result;
    return MIN(result, 0);
}

static long open_node(const struct place *place, int flags, struct file **opened)
{
    struct node *node = place_node(place);
    long result = flags & (O_ACCMODE | O_TRUNC) ? attributes_check_not_running(place) : 0;
    int host_fd = -1;

    if (flags & O_TRUNC)
        backing_file_will_change(MODEL_DISK_DEVICE, node->inode);
    if (!result && node->is_real)
        result = host_fd = (int)open_on_host(place, flags & ~O_CREAT, 0);
    else if (!result)
        result = open_private(place, node, flags, &host_fd);
    if (result < 0)
        return result;

    struct host_file *host = host_file_create(host_fd, node, place_mode(place), flags, place->path);

    if (node->origin && !(flags & (O_TRUNC | O_PATH)))
        lseek(host_fd, node->origin, SEEK_SET);
    host->has_no_name = place->file && host_file_of(place->file)->has_no_name;
    *opened = &host->file;
    return 0;
}

long fs_open_quietly(const struct place *place, int flags, struct file **opened)
{
    long error = open_node(place, flags, opened);

    if (!error)
        host_file_of(*opened)->is_quiet = true;
    return error;
}

static long open_existing(const struct place *place, int flags, struct file **opened)
{
    long error = open_node(place, flags, opened);

    if (error)
        return error;
    events_file(*opened, IN_OPEN);
    if (flags & O_TRUNC && S_ISREG(place_mode(place)))
        host_file_empty(host_file_of(*opened));
    return 0;
}

/* The descriptor of a new private file must have the guest's access, which mprotect goes by. */
static int open_new_contents(struct node *node, int flags)
{
    int host_fd = host_file_start_contents(node);

    if ((flags & O_ACCMODE) == O_RDONLY) {
        close(host_fd);
        return (int)scratch_open(node->contents->number, O_RDONLY);
    }
    if (flags & O_APPEND)
        fcntl(host_fd, F_SETFL, O_APPEND);
    return host_fd;
}

static long create_file(struct place *place, int flags, mode_t mode, struct file **opened)
{
    long host_fd = names_prepare(place);

    if (host_fd == 0 && place->is_in_real_tree)
        host_fd = open_on_host(place, flags, mode);
    else if (host_fd == 0 && (host_fd = layer_create(place, S_IFREG | mode, 0, NULL)) == 0)
        host_fd = open_new_contents(place->node, flags);

    long error = names_finish(place, host_fd);

    if (error)
        return error;
    *opened = &host_file_create(host_fd, place->node, place_mode(place), flags, place->path)->file;
    events_file(*opened, IN_OPEN);
    return 0;
}

/* For a file system without O_TMPFILE. Such a file cannot be given a name later. */
static long create_and_unlink(const struct place *directory, int flags, mode_t mode)
{
    char name[NAME_MAX];
    long parent = open_on_host(directory, O_PATH, 0);

    if (parent < 0)
        return parent;
    place_node(directory); /* which takes its mtime before this moves it */
    snprintf(name, sizeof name, ".steady-unnamed-%d", getpid());
    flags = (flags & (O_ACCMODE | O_APPEND)) | O_CREAT | O_EXCL | O_CLOEXEC;
    long host_fd = host_descriptor(openat(parent, name, flags, mode));

    if (host_fd >= 0)
        unlinkat(parent, name, 0);
    close(parent);
    return host_fd;
}

static long create_real_unnamed(const struct place *directory, int flags, mode_t mode,
                                struct node **node)
{
    struct stat status;

    umask(current->directories->umask);

    long host_fd = open_on_host(directory, flags, mode);

    if (host_fd == -EOPNOTSUPP)
        host_fd = create_and_unlink(directory, flags, mode);
    if (host_fd < 0)
        return host_fd;
    CHECK(fstat(host_fd, &status) == 0, "cannot stat a new file in '%s'", directory->path);
    *node = node_hold(node_create(&status));
    return host_fd;
}

static long create_unnamed(const struct place *directory, int flags, mode_t mode,
                           struct file **opened)
{
    char label[PATH_MAX];
    struct node *node = NULL;
    long host_fd;

    if (directory->kind != PLACE_HOST)
        return -EOPNOTSUPP;
    if (place_node(directory)->is_real)
        host_fd = create_real_unnamed(directory, flags, mode, &node);
    else if ((host_fd = layer_create_unnamed(directory, mode, &node)) == 0)
        host_fd = open_new_contents(node, flags);
    if (!node)
        return host_fd;
    node->may_get_name = !(flags & O_EXCL);
    snprintf(label, sizeof label, "%.4000s/#%lu" PATH_DELETED, directory->path, node->inode);

    struct host_file *host = host_file_create(host_fd, node, node->mode, flags, label);

    node_release(node);
    host->has_no_name = true;
    *opened = &host->file;
    return 0;
}

static long open_fifo(const struct place *place, int flags, struct file **opened)
{
    struct file *node;
    long error = attributes_access(place, access_needed(flags), AT_EACCESS);

    if (error || (place->host_path &&
                  (*opened = control_open(&place->host_status, host_file_status_flags(flags))
                                 ?: streams_open_fifo(place, host_file_status_flags(flags)))))
        return error;
    if ((error = open_existing(place, O_PATH, &node)))
        return error;
    error = pipe_open_fifo(node, host_file_status_flags(flags), opened);
    file_release(node);
    return error;
}

/* A device node outside /dev, as in an unpacked system image. */
static long open_device(const struct place *place, int flags, struct file **opened)
{
    const char *path =
        S_ISCHR(place_mode(place)) ? synthetic_device_path(place->host_status.st_rdev) : NULL;

    if (path)
        return fs_open(AT_FDCWD, path, flags, 0, opened);
    caveat(CAVEAT_UNMODELLED_FILE,
           "the program opened the device %s, which the virtual machine lacks", place->path);
    return -ENXIO;
}

static long reopen_nameless(struct file *file, int flags, struct file **opened)
{
    *opened = file->ops->reopen ? file->ops->reopen(file, host_file_status_flags(flags)) : NULL;
    return *opened ? 0 : -ENXIO;
}

static long open_found(const struct place *place, int flags, struct file **opened)
{
    mode_t mode = place_mode(place);

    if (S_ISLNK(mode) && !(flags & O_PATH))
        return -ELOOP;
    if (S_ISDIR(mode) && (flags & (O_CREAT | O_TRUNC) || access_needed(flags) & W_OK))
        return -EISDIR;
    if (place->kind == PLACE_NAMELESS)
        return reopen_nameless(place->file, flags, opened);
    if (place->kind == PLACE_SYNTHETIC)
        return synthetic_open(&place->synthetic, place->path, host_file_status_flags(flags),
                              opened);
    if (S_ISREG(mode) || S_ISDIR(mode) || flags & O_PATH)
        return open_existing(place, flags, opened);
    if (S_ISFIFO(mode))
        return open_fifo(place, flags, opened);
    return S_ISSOCK(mode) ? attributes_access(place, access_needed(flags), AT_EACCESS) ?: -ENXIO
                          : open_device(place, flags, opened);
}

static bool are_consistent(int flags)
{
    if (flags & OPEN_UNNAMED && (!(flags & O_DIRECTORY) || !(access_needed(flags) & W_OK)))
        return false;
    return !(flags & O_CREAT && flags & O_DIRECTORY);
}

long fs_open_confined(int directory_fd, const char *path, int flags, mode_t mode, int place_flags,
                      struct file **file)
{
    struct place place;

    flags &= flags & O_PATH ? O_PATH | O_DIRECTORY | O_NOFOLLOW : KNOWN_FLAGS;
    bool exclusive = flags & O_CREAT && flags & O_EXCL;

    mode &= ALLPERMS;
    if (!are_consistent(flags))
        return -EINVAL;
    if (!exclusive && !(flags & O_NOFOLLOW))
        place_flags |= PLACE_FOLLOW;
    if (flags & O_CREAT)
        place_flags |= PLACE_NEW_FILE;
    long error = place_resolve(&place, directory_fd, path, place_flags);

    if (error)
        return error;
    if (!place.exists)
        return flags & O_CREAT ? create_file(&place, flags, mode, file) : -ENOENT;
    if (exclusive)
        return -EEXIST;
    if (flags & O_DIRECTORY && !S_ISDIR(place_mode(&place)))
        return -ENOTDIR;
    return flags & OPEN_UNNAMED ? create_unnamed(&place, flags, mode, file)
                                : open_found(&place, flags, file);
}

long fs_open(int directory_fd, const char *path, int flags, mode_t mode, struct file **file)
{
    return fs_open_confined(directory_fd, path, flags, mode, 0, file);
}

long fs_open_program(int directory_fd, const char *path, int flags, struct file **file)
{
    struct place place;
    long error = place_find(&place, directory_fd, path, flags);

    if (error)
        return error;
    if (S_ISLNK(place_mode(&place)))
        return -ELOOP;
    if (place.kind != PLACE_HOST || !S_ISREG(place_mode(&place)))
        return -EACCES;
    error = attributes_access(&place, X_OK, AT_EACCESS);
    return error ? error : open_existing(&place, O_RDONLY, file);
}

long fs_open_directory(const struct place *place, struct file **file)
{
    if (!S_ISDIR(place_mode(place)))
        return -ENOTDIR;
    long error = attributes_access(place, X_OK, AT_EACCESS);

    return error ? error : open_found(place, O_PATH, file);
}
