/* Extended attributes. Each call has three forms: by path, by a link's own path, by descriptor. */
#include <fcntl.h>
#include <sys/xattr.h>

#include "engine/fs/attributes.h"
#include "engine/io/descriptors.h"
#include "engine/linux/handlers.h"
#include "engine/linux/path_arguments.h"

struct target {
    bool by_descriptor;
    int fd;
    guest_addr path;
    int at_flags;
};

static struct target by_path(guest_addr path)
{
    return (struct target){.path = path};
}

static struct target by_link(guest_addr path)
{
    return (struct target){.path = path, .at_flags = AT_SYMLINK_NOFOLLOW};
}

static struct target by_descriptor(int fd)
{
    return (struct target){.by_descriptor = true, .fd = fd};
}

static long find(struct place *place, struct target target)
{
    return target.by_descriptor ? place_of_file(place, descriptor_file(target.fd))
                                : path_argument_find(place, AT_FDCWD, target.path, target.at_flags);
}

static long find_with_name(struct place *place, struct target target, guest_addr name_address,
                           char name[XATTR_NAME_MAX + 1])
{
    long result = find(place, target);

    if (result < 0)
        return result;
    result = guest_read_string(name_address, name, XATTR_NAME_MAX + 1);
    return result == 0 || result == -ENAMETOOLONG ? -ERANGE : MIN(result, 0);
}

/* A capacity of 0 asks only for the size. */
static long give(guest_addr out, size_t capacity, const char *bytes, long size)
{
    if (size <= 0 || capacity == 0)
        return size;
    if ((size_t)size > capacity)
        return -ERANGE;
    return guest_write(out, bytes, size) ? size : -EFAULT;
}

static long get(struct target target, guest_addr name_address, guest_addr out, size_t capacity)
{
    char name[XATTR_NAME_MAX + 1], value[XATTR_SIZE_MAX];
    struct place place;
    long error = find_with_name(&place, target, name_address, name);

    return error ? error : give(out, capacity, value, attributes_get_extended(&place, name, value));
}

static long list(struct target target, guest_addr out, size_t capacity)
{
    char names[XATTR_LIST_MAX];
    struct place place;
    long error = find(&place, target);

    return error ? error : give(out, capacity, names, attributes_list_extended(&place, names));
}

static long set(struct target target, guest_addr name_address, guest_addr value_address,
                size_t size, int flags)
{
    char name[XATTR_NAME_MAX + 1], value[XATTR_SIZE_MAX];
    struct place place;

    if (flags & ~(XATTR_CREATE | XATTR_REPLACE))
        return -EINVAL;
    long error = find_with_name(&place, target, name_address, name);

    if (error)
        return error;
    if (size > sizeof value)
        return -E2BIG;
    if (size && !guest_read(value_address, value, size))
        return -EFAULT;
    return attributes_set_extended(&place, name, value, size, flags);
}

static long take_off(struct target target, guest_addr name_address)
{
    char name[XATTR_NAME_MAX + 1];
    struct place place;
    long error = find_with_name(&place, target, name_address, name);

    return error ? error : attributes_remove_extended(&place, name);
}

long sys_getxattr(guest_addr path, guest_addr name, guest_addr out, size_t capacity)
{
    return get(by_path(path), name, out, capacity);
}

long sys_lgetxattr(guest_addr path, guest_addr name, guest_addr out, size_t capacity)
{
    return get(by_link(path), name, out, capacity);
}

long sys_fgetxattr(int fd, guest_addr name, guest_addr out, size_t capacity)
{
    return get(by_descriptor(fd), name, out, capacity);
}

long sys_listxattr(guest_addr path, guest_addr out, size_t capacity)
{
    return list(by_path(path), out, capacity);
}

long sys_llistxattr(guest_addr path, guest_addr out, size_t capacity)
{
    return list(by_link(path), out, capacity);
}

long sys_flistxattr(int fd, guest_addr out, size_t capacity)
{
    return list(by_descriptor(fd), out, capacity);
}

long sys_setxattr(guest_addr path, guest_addr name, guest_addr value, size_t size, int flags)
{
    return set(by_path(path), name, value, size, flags);
}

long sys_lsetxattr(guest_addr path, guest_addr name, guest_addr value, size_t size, int flags)
{
    return set(by_link(path), name, value, size, flags);
}

long sys_fsetxattr(int fd, guest_addr name, guest_addr value, size_t size, int flags)
{
    return set(by_descriptor(fd), name, value, size, flags);
}

long sys_removexattr(guest_addr path, guest_addr name)
{
    return take_off(by_path(path), name);
}

long sys_lremovexattr(guest_addr path, guest_addr name)
{
    return take_off(by_link(path), name);
}

long sys_fremovexattr(int fd, guest_addr name)
{
    return take_off(by_descriptor(fd), name);
}
