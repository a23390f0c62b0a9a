/* Reading and changing what describes a file. */
#include <fcntl.h>
#include <sys/sysmacros.h>
#include <sys/time.h>
#include <unistd.h>
#include <utime.h>

#include "engine/fs/attributes.h"
#include "engine/fs/fs.h"
#include "engine/io/descriptors.h"
#include "engine/linux/handlers.h"
#include "engine/linux/path_arguments.h"

#define LOOKUP_FLAGS (AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH)

static long stat_descriptor(int fd, struct stat *status)
{
    struct file *file = descriptor_file_or_path(fd);

    return file ? file_stat(file, status) : -EBADF;
}

static long stat_path(int directory_fd, guest_addr address, int flags, struct stat *status)
{
    char path[PATH_MAX];

    if (flags & ~(LOOKUP_FLAGS | AT_NO_AUTOMOUNT | AT_STATX_SYNC_TYPE))
        return -EINVAL;
    long error = path_argument_read(address, path);

    if (error)
        return error;
    /* This is how the C library's fstat comes. */
    if (!path[0] && flags & AT_EMPTY_PATH && directory_fd != AT_FDCWD)
        return stat_descriptor(directory_fd, status);
    return fs_stat(directory_fd, path, flags, status);
}

long sys_fstat(int fd, guest_addr out)
{
    struct stat status;
    long error = stat_descriptor(fd, &status);

    return error ? error : guest_copy_out(out, &status, sizeof status);
}

long sys_newfstatat(int directory_fd, guest_addr path, guest_addr out, int flags)
{
    struct stat status;
    long error = stat_path(directory_fd, path, flags, &status);

    return error ? error : guest_copy_out(out, &status, sizeof status);
}

long sys_stat(guest_addr path, guest_addr out)
{
    return sys_newfstatat(AT_FDCWD, path, out, 0);
}

long sys_lstat(guest_addr path, guest_addr out)
{
    return sys_newfstatat(AT_FDCWD, path, out, AT_SYMLINK_NOFOLLOW);
}

static struct statx_timestamp statx_time(struct timespec time)
{
    return (struct statx_timestamp){.tv_sec = time.tv_sec, .tv_nsec = time.tv_nsec};
}

long sys_statx(int directory_fd, guest_addr path, int flags, unsigned mask, guest_addr out)
{
    struct stat status;

    if (mask & STATX__RESERVED || (flags & AT_STATX_SYNC_TYPE) == AT_STATX_SYNC_TYPE)
        return -EINVAL;
    long error = stat_path(directory_fd, path, flags, &status);

    if (error)
        return error;
    struct statx extended = {
        .stx_mask = STATX_BASIC_STATS,
        .stx_blksize = status.st_blksize,
        .stx_nlink = status.st_nlink,
        .stx_uid = status.st_uid,
        .stx_gid = status.st_gid,
        .stx_mode = status.st_mode,
        .stx_ino = status.st_ino,
        .stx_size = status.st_size,
        .stx_blocks = status.st_blocks,
        .stx_atime = statx_time(status.st_atim),
        .stx_ctime = statx_time(status.st_ctim),
        .stx_mtime = statx_time(status.st_mtim),
        .stx_rdev_major = major(status.st_rdev),
        .stx_rdev_minor = minor(status.st_rdev),
        .stx_dev_major = major(status.st_dev),
        .stx_dev_minor = minor(status.st_dev),
    };
    return guest_copy_out(out, &extended, sizeof extended);
}

static long give_file_system(const struct place *place, guest_addr out)
{
    struct statfs status;

    attributes_file_system(place, &status);
    return guest_copy_out(out, &status, sizeof status);
}

long sys_statfs(guest_addr path, guest_addr out)
{
    struct place place;
    long error = path_argument_find(&place, AT_FDCWD, path, 0);

    return error ? error : give_file_system(&place, out);
}

long sys_fstatfs(int fd, guest_addr out)
{
    struct place place;
    long error = place_of_file(&place, descriptor_file_or_path(fd));

    return error ? error : give_file_system(&place, out);
}

long sys_faccessat2(int directory_fd, guest_addr address, int mode, int flags)
{
    char path[PATH_MAX];

    if (mode & ~(R_OK | W_OK | X_OK) || flags & ~(LOOKUP_FLAGS | AT_EACCESS))
        return -EINVAL;
    long error = path_argument_read(address, path);

    return error ? error : fs_access(directory_fd, path, mode, flags);
}

long sys_faccessat(int directory_fd, guest_addr path, int mode)
{
    return sys_faccessat2(directory_fd, path, mode, 0);
}

long sys_access(guest_addr path, int mode)
{
    return sys_faccessat2(AT_FDCWD, path, mode, 0);
}

long sys_truncate(guest_addr path, int64_t size)
{
    struct place place;
    long error = size < 0 ? -EINVAL : path_argument_find(&place, AT_FDCWD, path, 0);

    return error ? error : attributes_set_size(&place, size);
}

static long find_to_change(struct place *place, int directory_fd, guest_addr path, int flags)
{
    return flags & ~LOOKUP_FLAGS ? -EINVAL : path_argument_find(place, directory_fd, path, flags);
}

long sys_fchmodat2(int directory_fd, guest_addr path, mode_t mode, int flags)
{
    struct place place;
    long error = find_to_change(&place, directory_fd, path, flags);

    return error ? error : attributes_set_mode(&place, mode);
}

long sys_fchmodat(int directory_fd, guest_addr path, mode_t mode)
{
    return sys_fchmodat2(directory_fd, path, mode, 0);
}

long sys_chmod(guest_addr path, mode_t mode)
{
    return sys_fchmodat2(AT_FDCWD, path, mode, 0);
}

long sys_fchmod(int fd, mode_t mode)
{
    struct place place;
    long error = place_of_file(&place, descriptor_file(fd));

    return error ? error : attributes_set_mode(&place, mode);
}

long sys_fchownat(int directory_fd, guest_addr path, uid_t uid, gid_t gid, int flags)
{
    struct place place;
    long error = find_to_change(&place, directory_fd, path, flags);

    return error ? error : attributes_set_owner(&place, uid, gid);
}

long sys_chown(guest_addr path, uid_t uid, gid_t gid)
{
    return sys_fchownat(AT_FDCWD, path, uid, gid, 0);
}

long sys_lchown(guest_addr path, uid_t uid, gid_t gid)
{
    return sys_fchownat(AT_FDCWD, path, uid, gid, AT_SYMLINK_NOFOLLOW);
}

long sys_fchown(int fd, uid_t uid, gid_t gid)
{
    struct place place;
    long error = place_of_file(&place, descriptor_file(fd));

    return error ? error : attributes_set_owner(&place, uid, gid);
}

static const struct timespec both_now[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};

static bool is_valid_time(struct timespec time)
{
    return time.tv_nsec == UTIME_NOW || time.tv_nsec == UTIME_OMIT ||
           (time.tv_nsec >= 0 && time.tv_nsec < NS_PER_SECOND);
}

/* With no path, the descriptor is the file. */
static long set_times(int directory_fd, guest_addr path, const struct timespec times[2], int flags)
{
    struct place place;
    long error;

    if (times[0].tv_nsec == UTIME_OMIT && times[1].tv_nsec == UTIME_OMIT)
        return 0;
    if (path || directory_fd == AT_FDCWD)
        error = find_to_change(&place, directory_fd, path, flags);
    else
        error = flags ? -EINVAL : place_of_file(&place, descriptor_file(directory_fd));
    if (error)
        return error;
    if (!is_valid_time(times[0]) || !is_valid_time(times[1]))
        return -EINVAL;
    return attributes_set_times(&place, times);
}

long sys_utimensat(int directory_fd, guest_addr path, guest_addr times_address, int flags)
{
    struct timespec times[2];

    if (times_address && !guest_read(times_address, times, sizeof times))
        return -EFAULT;
    return set_times(directory_fd, path, times_address ? times : both_now, flags);
}

long sys_futimesat(int directory_fd, guest_addr path, guest_addr times_address)
{
    struct timeval coarse[2];
    struct timespec times[2];

    if (!times_address)
        return set_times(directory_fd, path, both_now, 0);
    if (!guest_read(times_address, coarse, sizeof coarse))
        return -EFAULT;
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        if (coarse[i].tv_usec < 0 || coarse[i].tv_usec >= NS_PER_SECOND / NS_PER_US)
            return -EINVAL;
        times[i] = (struct timespec){coarse[i].tv_sec, coarse[i].tv_usec * NS_PER_US};
    }
    return set_times(directory_fd, path, times, 0);
}

long sys_utimes(guest_addr path, guest_addr times)
{
    return sys_futimesat(AT_FDCWD, path, times);
}

long sys_utime(guest_addr path, guest_addr times_address)
{
    struct utimbuf seconds;

    if (!times_address)
        return set_times(AT_FDCWD, path, both_now, 0);
    if (!guest_read(times_address, &seconds, sizeof seconds))
        return -EFAULT;
    const struct timespec times[2] = {{.tv_sec = seconds.actime}, {.tv_sec = seconds.modtime}};

    return set_times(AT_FDCWD, path, times, 0);
}
