/* Opening, listing, making and removing files, and the working directory. */
#include <fcntl.h>
#include <linux/openat2.h>

#include "engine/fs/fs.h"
#include "engine/fs/names.h"
#include "engine/io/descriptors.h"
#include "engine/io/directories.h"
#include "engine/linux/handlers.h"
#include "engine/linux/path_arguments.h"
#include "engine/linux/sized_struct.h"

static long open_descriptor(int directory_fd, guest_addr address, int flags, mode_t mode,
                            int place_flags)
{
    char path[PATH_MAX];
    struct file *file;
    long error = path_argument_read(address, path);

    if (error)
        return error;
    if (!descriptor_is_available())
        return -EMFILE;
    error = fs_open_confined(directory_fd, path, flags, mode, place_flags, &file);
    return error ? error : descriptor_install(file, flags & O_CLOEXEC);
}

long sys_openat(int directory_fd, guest_addr path, int flags, mode_t mode)
{
    return open_descriptor(directory_fd, path, flags, mode, 0);
}

long sys_open(guest_addr path, int flags, mode_t mode)
{
    return sys_openat(AT_FDCWD, path, flags, mode);
}

long sys_creat(guest_addr path, mode_t mode)
{
    return sys_openat(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC, mode);
}

long sys_openat2(int directory_fd, guest_addr path, guest_addr how_address, size_t size)
{
    static const struct {
        uint64_t resolve;
        int place_flag;
    } limits[] = {
        {RESOLVE_NO_XDEV, PLACE_ONE_DEVICE},   {RESOLVE_NO_MAGICLINKS, PLACE_NO_MAGIC_LINKS},
        {RESOLVE_NO_SYMLINKS, PLACE_NO_LINKS}, {RESOLVE_BENEATH, PLACE_BENEATH},
        {RESOLVE_IN_ROOT, PLACE_IN_ROOT},      {RESOLVE_CACHED, 0},
    };
    struct open_how how;
    int place_flags = 0;
    long error = sized_struct_copy_in(how_address, size, sizeof how, &how, sizeof how);

    if (error)
        return error;
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        place_flags |= how.resolve & limits[i].resolve ? limits[i].place_flag : 0;
        how.resolve &= ~limits[i].resolve;
    }
    bool creates = how.flags & O_CREAT || (how.flags & O_TMPFILE) == O_TMPFILE;

    if (how.resolve || how.flags > INT_MAX || how.mode > (creates ? ALLPERMS : 0) ||
        (place_flags & PLACE_BENEATH && place_flags & PLACE_IN_ROOT))
        return -EINVAL;
    return open_descriptor(directory_fd, path, how.flags, how.mode, place_flags);
}

static long read_directory(int fd, guest_addr buffer, unsigned size, bool old_layout)
{
    struct file *file = descriptor_file(fd);
    struct listing *listing;
    long error = file ? fs_list(file, &listing) : -EBADF;

    return error ? error : listing_read(listing, buffer, size, old_layout);
}

long sys_getdents(int fd, guest_addr buffer, unsigned size)
{
    return read_directory(fd, buffer, size, true);
}

long sys_getdents64(int fd, guest_addr buffer, unsigned size)
{
    return read_directory(fd, buffer, size, false);
}

long sys_getcwd(guest_addr buffer, size_t capacity)
{
    struct file *working = current->directories->working;
    const char *path = working->path;
    size_t size = strlen(path) + 1;
    struct stat status;

    if (file_stat(working, &status) < 0 || status.st_nlink == 0)
        return -ENOENT;
    if (size > PATH_MAX)
        return -ENAMETOOLONG;
    if (size > capacity)
        return -ERANGE;
    return guest_write(buffer, path, size) ? (long)size : -EFAULT;
}

static long change_directory(const struct place *place)
{
    struct file *directory;
    long error = fs_open_directory(place, &directory);

    if (error)
        return error;
    file_release(current->directories->working);
    current->directories->working = directory;
    return 0;
}

long sys_chdir(guest_addr path)
{
    struct place place;
    long error = path_argument_find(&place, AT_FDCWD, path, 0);

    return error ? error : change_directory(&place);
}

long sys_fchdir(int fd)
{
    struct place place;
    long error = place_of_file(&place, descriptor_file_or_path(fd));

    return error ? error : change_directory(&place);
}

long sys_umask(mode_t mask)
{
    mode_t old = current->directories->umask;

    current->directories->umask = mask & ACCESSPERMS;
    return old;
}

long sys_readlinkat(int directory_fd, guest_addr path, guest_addr buffer, int capacity)
{
    char target[PATH_MAX];
    struct place place;

    if (capacity <= 0)
        return -EINVAL;
    long result =
        path_argument_find(&place, directory_fd, path, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH);

    if (result < 0)
        return result;
    if (!S_ISLNK(place_mode(&place)))
        return place.file ? -ENOENT : -EINVAL;
    if ((result = place_read_link(&place, target)) < 0)
        return result;
    result = MIN(result, capacity);
    return guest_write(buffer, target, result) ? result : -EFAULT;
}

long sys_readlink(guest_addr path, guest_addr buffer, int capacity)
{
    return sys_readlinkat(AT_FDCWD, path, buffer, capacity);
}

long sys_mkdirat(int directory_fd, guest_addr address, mode_t mode)
{
    char path[PATH_MAX];
    long error = path_argument_read(address, path);

    return error ? error : names_make_directory(directory_fd, path, mode);
}

long sys_mkdir(guest_addr path, mode_t mode)
{
    return sys_mkdirat(AT_FDCWD, path, mode);
}

long sys_mknodat(int directory_fd, guest_addr address, mode_t mode, unsigned device)
{
    char path[PATH_MAX];
    long error = path_argument_read(address, path);

    return error ? error : names_make_node(directory_fd, path, mode, device);
}

long sys_mknod(guest_addr path, mode_t mode, unsigned device)
{
    return sys_mknodat(AT_FDCWD, path, mode, device);
}

static long read_two_paths(guest_addr first, guest_addr second, char paths[2][PATH_MAX])
{
    long error = path_argument_read(first, paths[0]);

    return error ? error : path_argument_read(second, paths[1]);
}

long sys_symlinkat(guest_addr target, int directory_fd, guest_addr path)
{
    char paths[2][PATH_MAX];
    long error = read_two_paths(target, path, paths);

    return error ? error : names_make_symbolic_link(paths[0], directory_fd, paths[1]);
}

long sys_symlink(guest_addr target, guest_addr path)
{
    return sys_symlinkat(target, AT_FDCWD, path);
}

long sys_linkat(int old_directory_fd, guest_addr old_path, int directory_fd, guest_addr path,
                int flags)
{
    char paths[2][PATH_MAX];

    if (flags & ~(AT_SYMLINK_FOLLOW | AT_EMPTY_PATH))
        return -EINVAL;
    long error = read_two_paths(old_path, path, paths);

    return error ? error : names_link(old_directory_fd, paths[0], directory_fd, paths[1], flags);
}

long sys_link(guest_addr old_path, guest_addr path)
{
    return sys_linkat(AT_FDCWD, old_path, AT_FDCWD, path, 0);
}

long sys_unlinkat(int directory_fd, guest_addr address, int flags)
{
    char path[PATH_MAX];
    long error = flags & ~AT_REMOVEDIR ? -EINVAL : path_argument_read(address, path);

    if (error)
        return error;
    return flags ? names_remove_directory(directory_fd, path) : names_unlink(directory_fd, path);
}

long sys_unlink(guest_addr path)
{
    return sys_unlinkat(AT_FDCWD, path, 0);
}

long sys_rmdir(guest_addr path)
{
    return sys_unlinkat(AT_FDCWD, path, AT_REMOVEDIR);
}

long sys_renameat2(int old_directory_fd, guest_addr old_path, int directory_fd, guest_addr path,
                   unsigned flags)
{
    char paths[2][PATH_MAX];

    if (flags && flags != RENAME_NOREPLACE && flags != RENAME_EXCHANGE)
        return -EINVAL;
    long error = read_two_paths(old_path, path, paths);

    return error ? error : names_rename(old_directory_fd, paths[0], directory_fd, paths[1], flags);
}

long sys_renameat(int old_directory_fd, guest_addr old_path, int directory_fd, guest_addr path)
{
    return sys_renameat2(old_directory_fd, old_path, directory_fd, path, 0);
}

long sys_rename(guest_addr old_path, guest_addr path)
{
    return sys_renameat2(AT_FDCWD, old_path, AT_FDCWD, path, 0);
}
