#include "engine/fs/attributes.h"

#include <linux/magic.h>
#include <sys/fsuid.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#include "engine/fs/events.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/io/inotify.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"

enum {
    STATFS_FLAGS_VALID = 0x20,
    BYTES_PER_INODE = 16384,
};

static long access_on_host(const struct place *place, int mode)
{
    return host_result(faccessat(place->host_fd, place->host_path, mode, AT_EACCESS));
}

/* The host's real ids are the engine's own, so the guest's stand in as those for files. */
static long access_as_real_user(const struct place *place, int mode)
{
    const struct credentials *credentials = &current->process->credentials;

    if (credentials->uid == credentials->fsuid && credentials->gid == credentials->fsgid)
        return access_on_host(place, mode);
    gid_t gid = setfsgid(credentials->gid);
    uid_t uid = setfsuid(credentials->uid);
    long error = access_on_host(place, mode);

    setfsuid(uid);
    setfsgid(gid);
    return error;
}

long attributes_access(const struct place *place, int mode, int at_flags)
{
    if (mode == F_OK || S_ISLNK(place_mode(place)))
        return 0;
    if (place->kind == PLACE_SYNTHETIC)
        return synthetic_access(&place->synthetic, mode);
    if (place->kind == PLACE_NAMELESS)
        return mode & X_OK ? -EACCES : 0;
    return at_flags & AT_EACCESS ? access_on_host(place, mode) : access_as_real_user(place, mode);
}

long attributes_check_not_running(const struct place *place)
{
    const mode_t executable = S_IXUSR | S_IXGRP | S_IXOTH;

    if (!(place_mode(place) & executable))
        return 0;
    const struct node *node = place_node(place);

    LIST_FOR_EACH(struct process, process, process_list(), in_run)
        if (process->image && host_file_of(process->image->file)->node == node)
            return access_on_host(place, W_OK) ?: -ETXTBSY;
    return 0;
}

long fs_access(int directory_fd, const char *path, int mode, int flags)
{
    struct place place;
    long error = place_find(&place, directory_fd, path, flags);

    return error ? error : attributes_access(&place, mode, flags);
}

long fs_stat(int directory_fd, const char *path, int flags, struct stat *status)
{
    struct place place;
    long error = place_find(&place, directory_fd, path, flags);

    return error ? error : place_stat(&place, status);
}

long fs_find_socket(const char *path, struct stat *status)
{
    struct place place;
    long error = place_find(&place, AT_FDCWD, path, 0);

    if (error || (error = attributes_access(&place, W_OK, AT_EACCESS)))
        return error;
    return S_ISSOCK(place_mode(&place)) ? place_stat(&place, status) : -ECONNREFUSED;
}

/* A pipe, socket or terminal takes a change that nothing will look at; /proc and /sys do not. */
static long change_elsewhere(const struct place *place)
{
    return place->kind == PLACE_NAMELESS || S_ISCHR(place_mode(place)) ? 0 : -EPERM;
}

/* `result` is that of the host call that made the change. */
static long finish_change(const struct place *place, int result)
{
    if (result < 0)
        return -errno;
    node_status_changed(place_node(place));
    events_place(place, IN_ATTRIB);
    return 0;
}

long attributes_set_mode(const struct place *place, mode_t mode)
{
    if (S_ISLNK(place_mode(place)))
        return -EOPNOTSUPP;
    if (place->kind == PLACE_NAMELESS)
        place->file->mode = (place->file->mode & S_IFMT) | (mode & ALLPERMS);
    if (place->kind != PLACE_HOST)
        return change_elsewhere(place);
    return finish_change(place, fchmodat(place->host_fd, place->host_path, mode, 0));
}

long attributes_set_owner(const struct place *place, uid_t uid, gid_t gid)
{
    if (place->kind != PLACE_HOST)
        return change_elsewhere(place);
    return finish_change(place,
                         fchownat(place->host_fd, place->host_path, uid, gid, place->host_flags));
}

long attributes_set_size(const struct place *place, int64_t size)
{
    if (!S_ISREG(place_mode(place)) || place->kind != PLACE_HOST)
        return S_ISDIR(place_mode(place)) ? -EISDIR : -EINVAL;
    long error = attributes_check_not_running(place);

    if (error)
        return error;
    long host_fd = host_descriptor(openat(place->host_fd, place->host_path, O_WRONLY | O_CLOEXEC));

    if (host_fd < 0)
        return host_fd;
    error = size > place->host_status.st_size ? host_file_check_size(size) : 0;
    if (!error)
        error = host_result(ftruncate(host_fd, size));
    close(host_fd);
    if (error)
        return error;
    host_file_contents_changed(place_node(place));
    events_place(place, IN_MODIFY);
    return 0;
}

/* A time that comes from the virtual clock is stored as the real present. */
static struct timespec time_to_store(struct timespec wanted)
{
    bool is_virtual =
        wanted.tv_sec > time(NULL) || wanted.tv_sec == node_time_settled().tv_sec ||
        (wanted.tv_sec >= settings->epoch_s && wanted.tv_sec <= node_time_now().tv_sec);

    if (wanted.tv_nsec != UTIME_OMIT && is_virtual)
        wanted.tv_nsec = UTIME_NOW;
    return wanted;
}

static void set_time(struct timespec *shown, struct timespec wanted)
{
    if (wanted.tv_nsec != UTIME_OMIT)
        *shown = wanted.tv_nsec == UTIME_NOW ? node_time_now() : wanted;
}

long attributes_set_times(const struct place *place, const struct timespec times[2])
{
    if (place->kind != PLACE_HOST)
        return change_elsewhere(place);
    const struct timespec stored[2] = {time_to_store(times[0]), time_to_store(times[1])};
    long error = finish_change(
        place, utimensat(place->host_fd, place->host_path, stored, place->host_flags));

    if (!error) {
        set_time(&place_node(place)->accessed, times[0]);
        set_time(&place_node(place)->modified, times[1]);
    }
    return error;
}

static long file_system_type(const struct place *place)
{
    mode_t mode = place_mode(place);

    if (path_below(place->path, "/proc"))
        return PROC_SUPER_MAGIC;
    if (path_below(place->path, "/sys"))
        return SYSFS_MAGIC;
    if (path_below(place->path, "/dev/pts"))
        return DEVPTS_SUPER_MAGIC;
    if (path_below(place->path, "/dev") || strncmp(place->path, "/memfd:", strlen("/memfd:")) == 0)
        return TMPFS_MAGIC;
    if (place->kind == PLACE_HOST || S_ISREG(mode))
        return EXT4_SUPER_MAGIC;
    return S_ISFIFO(mode)   ? PIPEFS_MAGIC
           : S_ISSOCK(mode) ? SOCKFS_MAGIC
           : S_ISCHR(mode)  ? DEVPTS_SUPER_MAGIC
                            : ANON_INODE_FS_MAGIC;
}

void attributes_file_system(const struct place *place, struct statfs *status)
{
    *status = (struct statfs){
        .f_type = file_system_type(place),
        .f_bsize = MODEL_BLOCK_BYTES,
        .f_frsize = MODEL_BLOCK_BYTES,
        .f_namelen = NAME_MAX,
        .f_flags = STATFS_FLAGS_VALID | ST_NOATIME,
    };
    if (status->f_type != EXT4_SUPER_MAGIC && status->f_type != TMPFS_MAGIC)
        return;
    status->f_blocks = MODEL_DISK_BYTES / MODEL_BLOCK_BYTES;
    status->f_bfree = status->f_bavail = MODEL_DISK_FREE_BYTES / MODEL_BLOCK_BYTES;
    status->f_files = MODEL_DISK_BYTES / BYTES_PER_INODE;
    status->f_ffree = MODEL_DISK_FREE_BYTES / BYTES_PER_INODE;
    status->f_fsid.__val[0] = MODEL_DISK_DEVICE;
}
