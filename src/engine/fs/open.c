/* Opening a place, whatever lies there. */
#include <unistd.h>

#include "engine/fs/attributes.h"
#include "engine/fs/events.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/names.h"
#include "engine/fs/streams.h"
#include "engine/io/inotify.h"
#include "engine/io/pipe.h"
#include "engine/machine/outcome.h"

/* O_TMPFILE includes O_DIRECTORY. */
#define OPEN_UNNAMED (O_TMPFILE & ~O_DIRECTORY)

#define KNOWN_FLAGS                                                                                \
    (O_ACCMODE | O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_APPEND | O_NONBLOCK | O_SYNC |          \
     O_ASYNC | O_DIRECT | O_DIRECTORY | O_NOFOLLOW | O_NOATIME | O_CLOEXEC | O_PATH | O_TMPFILE)

/* Direct and synchronous I/O change only how long a call takes, and not every file system has them.
 */
static long open_on_host(const struct place *place, int flags, mode_t mode)
{
    flags &= O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND | O_PATH | O_TMPFILE | O_NOATIME;
    flags |= O_CLOEXEC | O_NOCTTY | (place->file ? 0 : O_NOFOLLOW);
    return host_descriptor(openat(place->host_fd, place->host_path, flags, mode));
}

static long open_existing(const struct place *place, int flags, struct file **opened)
{
    long error = flags & (O_ACCMODE | O_TRUNC) ? attributes_check_not_running(place) : 0;
    long host_fd = error ? error : open_on_host(place, flags & ~O_CREAT, 0);

    if (host_fd < 0)
        return host_fd;
    struct host_file *host =
        host_file_create(host_fd, place_node(place), place_mode(place), flags, place->path);

    host->has_no_name = place->file && host_file_of(place->file)->has_no_name;
    *opened = &host->file;
    events_file(*opened, IN_OPEN);
    if (flags & O_TRUNC && S_ISREG(place_mode(place))) {
        host_file_contents_changed(host->node);
        events_file(*opened, IN_MODIFY);
    }
    return 0;
}

static long create_file(struct place *place, int flags, mode_t mode, struct file **opened)
{
    long result = names_prepare(place);

    if (result < 0 || (result = open_on_host(place, flags, names_masked(mode))) < 0)
        return result;
    CHECK(fstat(result, &place->host_status) == 0, "cannot stat the new file '%s'", place->path);
    struct node *node = names_created(place);

    host_file_contents_changed(node);
    *opened = &host_file_create(result, node, place_mode(place), flags, place->path)->file;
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

static long create_unnamed(const struct place *directory, int flags, mode_t mode,
                           struct file **opened)
{
    char label[PATH_MAX];
    struct stat status;

    if (directory->kind != PLACE_HOST)
        return -EOPNOTSUPP;
    long host_fd = open_on_host(directory, flags, names_masked(mode));

    if (host_fd == -EOPNOTSUPP)
        host_fd = create_and_unlink(directory, flags, names_masked(mode));
    if (host_fd < 0)
        return host_fd;
    CHECK(fstat(host_fd, &status) == 0, "cannot stat a new file in '%s'", directory->path);
    struct node *node = node_create(&status);

    snprintf(label, sizeof label, "%.4000s/#%lu (deleted)", directory->path, node->inode);
    struct host_file *host = host_file_create(host_fd, node, status.st_mode, flags, label);

    host->has_no_name = true;
    *opened = &host->file;
    return 0;
}

static int access_needed(int flags)
{
    return (flags & O_ACCMODE) == O_RDONLY   ? R_OK
           : (flags & O_ACCMODE) == O_WRONLY ? W_OK
                                             : R_OK | W_OK;
}

static long open_fifo(const struct place *place, int flags, struct file **opened)
{
    struct file *node;
    long error = attributes_access(place, access_needed(flags), AT_EACCESS);

    if (error || (*opened = streams_open_fifo(place, host_file_status_flags(flags))))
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
    return S_ISSOCK(mode) ? -ENXIO : open_device(place, flags, opened);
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

    if (!are_consistent(flags))
        return -EINVAL;
    if (!exclusive && !(flags & O_NOFOLLOW))
        place_flags |= PLACE_FOLLOW;
    if (flags & O_CREAT)
        place_flags |= PLACE_NEW_FILE;
    long error = place_resolve(&place, directory_fd, path, place_flags);

    if (error)
        return error;
    if (exclusive)
        names_note_attempt(&place, S_IFREG);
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
