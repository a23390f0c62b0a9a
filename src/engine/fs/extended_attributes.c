/* Extended attributes. Only those that do not depend on the file system are shown. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "engine/fs/attributes.h"
#include "engine/fs/events.h"
#include "engine/io/inotify.h"
#include "engine/machine/outcome.h"

static bool is_shown_name(const char *name)
{
    return strncmp(name, "user.", strlen("user.")) == 0 ||
           strncmp(name, "trusted.", strlen("trusted.")) == 0;
}

/* The host has no *at form of these calls. The path is a link to follow only for an open file.
 * `buffer` takes PATH_CANONICAL_BYTES. */
static const char *whole_host_path(const struct place *place, char *buffer)
{
    if (place->host_fd == AT_FDCWD)
        return place->host_path;
    char *end = strchr(host_fd_path(place->host_fd, buffer), '\0');

    snprintf(end, PATH_CANONICAL_BYTES - HOST_FD_PATH_BYTES, "/%s", place->host_path);
    return buffer;
}

long attributes_get_extended(const struct place *place, const char *name, void *value)
{
    char buffer[PATH_CANONICAL_BYTES];

    if (!is_shown_name(name) || place->kind != PLACE_HOST)
        return strchr(name, '.') ? -ENODATA : -EOPNOTSUPP;
    long size = host_result((place->file ? getxattr : lgetxattr)(whole_host_path(place, buffer),
                                                                 name, value, XATTR_SIZE_MAX));

    return size == -EOPNOTSUPP ? -ENODATA : size;
}

static int compare_names(const void *one, const void *other)
{
    return strcmp(*(const char *const *)one, *(const char *const *)other);
}

long attributes_list_extended(const struct place *place, char *names)
{
    char buffer[PATH_CANONICAL_BYTES], *end = names;
    VECTOR(const char *) kept = {0};

    if (place->kind != PLACE_HOST)
        return 0;
    char *all = xreallocarray(NULL, XATTR_LIST_MAX, 1);
    long size = host_result((place->file ? listxattr : llistxattr)(whole_host_path(place, buffer),
                                                                   all, XATTR_LIST_MAX));

    for (long at = 0; at < size; at += strlen(all + at) + 1)
        if (is_shown_name(all + at))
            VECTOR_PUSH(&kept, all + at);
    if (kept.count > 0)
        qsort(kept.items, kept.count, sizeof *kept.items, compare_names);
    for (size_t i = 0; i < kept.count; i++)
        end = stpcpy(end, kept.items[i]) + 1;
    free(kept.items);
    free(all);
    return size < 0 && size != -EOPNOTSUPP ? size : end - names;
}

static long note_changed(const struct place *place)
{
    node_status_changed(place_node(place));
    events_place(place, IN_ATTRIB);
    return 0;
}

long attributes_set_extended(const struct place *place, const char *name, const void *value,
                             size_t size, int flags)
{
    char buffer[PATH_CANONICAL_BYTES];

    if (!is_shown_name(name) || place->kind == PLACE_SYNTHETIC)
        return -EOPNOTSUPP;
    if (place->kind != PLACE_HOST)
        return -EPERM;
    long error = host_result((place->file ? setxattr : lsetxattr)(whole_host_path(place, buffer),
                                                                  name, value, size, flags));

    if (error == -EOPNOTSUPP)
        caveat(CAVEAT_HOST_LIMIT, "the program set an extended attribute on a file system that has "
                                  "none; run it on one that has, such as ext4");
    return error ? error : note_changed(place);
}

long attributes_remove_extended(const struct place *place, const char *name)
{
    char buffer[PATH_CANONICAL_BYTES];

    if (!is_shown_name(name) || place->kind != PLACE_HOST)
        return -ENODATA;
    long error = host_result(
        (place->file ? removexattr : lremovexattr)(whole_host_path(place, buffer), name));

    if (error)
        return error == -EOPNOTSUPP ? -ENODATA : error;
    return note_changed(place);
}
