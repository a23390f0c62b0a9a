#include "engine/fs/attributes.h"

#include <linux/magic.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "engine/fs/events.h"
#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/names.h"
#include "engine/fs/rights.h"
#include "engine/io/inotify.h"
#include "engine/machine/model.h"

enum {
    STATFS_FLAGS_VALID = 0x20,
    BYTES_PER_INODE = 16384,
};

long attributes_access(const struct place *place, int mode, int at_flags)
{
    if (mode == F_OK || S_ISLNK(place_mode(place)))
        return 0;
    if (place->kind == PLACE_SYNTHETIC)
        return synthetic_access(&place->synthetic, mode);
    if (place->kind == PLACE_NAMELESS)
        return mode & X_OK ? -EACCES : 0;
    return rights_check(place, mode, !(at_flags & AT_EACCESS));
}

long attributes_check_not_running(const struct place *place)
{
    const mode_t executable = S_IXUSR | S_IXGRP | S_IXOTH;

    if (!(place_mode(place) & executable))
        return 0;
    const struct node *node = place_node(place);

    LIST_FOR_EACH(struct process, process, process_list(), in_run)
        if (process->image && host_file_of(process->image->file)->node == node)
            return rights_check(place, W_OK, false) ?: -ETXTBSY;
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

/* The private layer keeps a read-only file system so. */
static long check_private_change(const struct place *place, bool is_allowed)
{
    if (rights_check(place, W_OK, false) == -EROFS)
        return -EROFS;
    return is_allowed ? 0 : -EPERM;
}

static long set_private_rights(const struct place *place, mode_t mode, uid_t uid, gid_t gid,
                               bool is_allowed)
{
    long error = check_private_change(place, is_allowed);

    if (error)
        return error;
    rights_set(place_node(place), mode, uid, gid);
    layer_note_change(place);
    return finish_change(place, 0);
}

static long set_private_mode(const struct place *place, mode_t mode)
{
    const struct stat *old = &place->host_status;

    if (!credentials_in_group(old->st_gid) && !credentials_capable(CAP_FSETID))
        mode &= ~S_ISGID;
    return set_private_rights(place, (old->st_mode & S_IFMT) | (mode & ALLPERMS), old->st_uid,
                              old->st_gid, rights_owns(old));
}

static long set_private_owner(const struct place *place, uid_t uid, gid_t gid)
{
    const struct stat *old = &place->host_status;
    bool is_owner = old->st_uid == current->process->credentials.fsuid;
    bool is_allowed =
        (uid == (uid_t)-1 || (is_owner && uid == old->st_uid)) &&
        (gid == (gid_t)-1 || (is_owner && (gid == old->st_gid || credentials_in_group(gid))));
    mode_t mode = old->st_mode;

    if (!S_ISDIR(mode))
        mode &= ~(S_ISUID | (mode & S_IXGRP ? S_ISGID : 0));
    return set_private_rights(place, mode, uid == (uid_t)-1 ? old->st_uid : uid,
                              gid == (gid_t)-1 ? old->st_gid : gid,
                              is_allowed || credentials_capable(CAP_CHOWN));
}

long attributes_set_mode(const struct place *place, mode_t mode)
{
    if (S_ISLNK(place_mode(place)))
        return -EOPNOTSUPP;
    if (place->kind == PLACE_NAMELESS)
        place->file->mode = (place->file->mode & S_IFMT) | (mode & ALLPERMS);
    if (place->kind != PLACE_HOST)
        return change_elsewhere(place);
    if (!place_node(place)->is_real)
        return set_private_mode(place, mode);
    return finish_change(place, fchmodat(place->host_fd, place->host_path, mode, 0));
}

long attributes_set_owner(const struct place *place, uid_t uid, gid_t gid)
{
    if (place->kind != PLACE_HOST)
        return change_elsewhere(place);
    if (!place_node(place)->is_real)
        return set_private_owner(place, uid, gid);
    return finish_change(place,
                         fchownat(place->host_fd, place->host_path, uid, gid, place->host_flags));
}

long attributes_set_size(const struct place *place, int64_t size)
{
    if (!S_ISREG(place_mode(place)) || place->kind != PLACE_HOST)
        return S_ISDIR(place_mode(place)) ? -EISDIR : -EINVAL;

    struct file *file;
    long error = fs_open_quietly(place, O_WRONLY, &file);

    if (error)
        return error;
    error = host_file_truncate(host_file_of(file), size);
    file_release(file);
    return error;
}

static void set_time(struct timespec *shown, struct timespec wanted)
{
    if (wanted.tv_nsec != UTIME_OMIT)
        *shown = wanted.tv_nsec == UTIME_NOW ? node_time_now() : wanted;
}

static long set_private_times(const struct place *place, const struct timespec times[2])
{
    bool only_touches = times[0].tv_nsec == UTIME_NOW && times[1].tv_nsec == UTIME_NOW;
    bool is_owner = rights_owns(&place->host_status);
    long error = only_touches && !is_owner ? rights_check(place, W_OK, false)
                                           : check_private_change(place, is_owner);

    if (error)
        return error;
    layer_note_change(place);
    return finish_change(place, 0);
}

long attributes_set_times(const struct place *place, const struct timespec times[2])
{
    if (place->kind != PLACE_HOST)
        return change_elsewhere(place);
    const struct timespec stored[2] = {node_time_to_store(times[0]), node_time_to_store(times[1])};
    long error = place_node(place)->is_real
                     ? finish_change(place, utimensat(place->host_fd, place->host_path, stored,
                                                      place->host_flags))
                     : set_private_times(place, times);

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
