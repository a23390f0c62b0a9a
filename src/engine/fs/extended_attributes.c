/* Extended attributes. Only those that do not depend on the file system are shown. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/alloc.h"
#include "engine/fs/attributes.h"
#include "engine/fs/events.h"
#include "engine/fs/layer/names.h"
#include "engine/fs/rights.h"
#include "engine/io/inotify.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"

static bool is_shown_name(const char *name)
{
    return strncmp(name, "user.", strlen("user.")) == 0 ||
           strncmp(name, "trusted.", strlen("trusted.")) == 0;
}

/* The path is a link to follow only for an open file. */
const char *attributes_whole_host_path(const struct place *place, char *buffer)
{
    if (place->host_fd == AT_FDCWD)
        return place->host_path;
    char *end = strchr(host_fd_path(place->host_fd, buffer), '\0');

    snprintf(end, PATH_CANONICAL_BYTES - HOST_FD_PATH_BYTES, "/%s", place->host_path);
    return buffer;
}

static struct node_attribute *find_own(struct node *node, const char *name)
{
    LIST_FOR_EACH(struct node_attribute, attribute, &node->attributes, in_node)
        if (strcmp(attribute->name, name) == 0)
            return attribute;
    return NULL;
}

static bool has_own(const struct place *place)
{
    return place->node && place->node->has_own_attributes;
}

static long check_own(const struct place *place, const char *name, int mode)
{
    const struct stat *status = &place->host_status;
    long refusal = mode == W_OK ? -EPERM : -ENODATA;

    if (!strchr(name, '.')[1])
        return -EINVAL;
    if (*name == 't')
        return credentials_capable(CAP_SYS_ADMIN) ? 0 : refusal;
    if (!S_ISREG(status->st_mode) && !S_ISDIR(status->st_mode))
        return refusal;
    if (mode == W_OK && S_ISDIR(status->st_mode) && status->st_mode & S_ISVTX &&
        !rights_owns(status))
        return -EPERM;
    return rights_check(place, mode, false);
}

static long get_own(const struct place *place, const char *name, void *value)
{
    const struct node_attribute *attribute = find_own(place->node, name);
    long error = check_own(place, name, R_OK);

    if (error || !attribute)
        return error ?: -ENODATA;
    memcpy(value, attribute->value, attribute->size);
    return (long)attribute->size;
}

static long list_own(struct node *node, char *names)
{
    char *end = names;

    LIST_FOR_EACH(struct node_attribute, attribute, &node->attributes, in_node) {
        if (end - names + strlen(attribute->name) >= XATTR_LIST_MAX)
            return -E2BIG;
        if (*attribute->name != 't' || credentials_capable(CAP_SYS_ADMIN))
            end = stpcpy(end, attribute->name) + 1;
    }
    return end - names;
}

long attributes_get_extended(const struct place *place, const char *name, void *value)
{
    char buffer[PATH_CANONICAL_BYTES];

    if (!is_shown_name(name) || place->kind != PLACE_HOST)
        return strchr(name, '.') ? -ENODATA : -EOPNOTSUPP;
    if (has_own(place))
        return get_own(place, name, value);
    long size = host_result((place->file ? getxattr : lgetxattr)(
        attributes_whole_host_path(place, buffer), name, value, XATTR_SIZE_MAX));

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
    long size = has_own(place)
                    ? list_own(place->node, all)
                    : host_result((place->file ? listxattr : llistxattr)(
                          attributes_whole_host_path(place, buffer), all, XATTR_LIST_MAX));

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

static void add_own(struct node *node, const char *name, const void *value, size_t size)
{
    struct node_attribute *attribute = shared_alloc(sizeof *attribute + strlen(name) + 1 + size);

    attribute->size = size;
    attribute->value = memcpy(stpcpy(attribute->name, name) + 1, value, size);
    list_append(&node->attributes, &attribute->in_node);
}

void attributes_take_over_extended(const struct place *place)
{
    struct node *node = place_node(place);

    if (node->has_own_attributes)
        return;

    char *names = xcalloc(1, XATTR_LIST_MAX + XATTR_SIZE_MAX), *value = names + XATTR_LIST_MAX;
    long end = attributes_list_extended(place, names);

    for (long at = 0, size; at < end; at += strlen(names + at) + 1)
        if ((size = attributes_get_extended(place, names + at, value)) >= 0)
            add_own(node, names + at, value, size);
    node->has_own_attributes = true;
    free(names);
}

/* A null `value` removes the attribute. */
static long set_own(const struct place *place, const char *name, const void *value, size_t size,
                    int flags)
{
    long error = check_own(place, name, W_OK);

    if (error)
        return error;
    attributes_take_over_extended(place);

    struct node_attribute *old = find_own(place_node(place), name);

    if (flags & (old ? XATTR_CREATE : XATTR_REPLACE))
        return old ? -EEXIST : -ENODATA;
    if (old)
        list_remove(&old->in_node);
    shared_free(old);
    if (value)
        add_own(place_node(place), name, value, size);
    layer_note_change(place);
    return note_changed(place);
}

long attributes_set_extended(const struct place *place, const char *name, const void *value,
                             size_t size, int flags)
{
    char buffer[PATH_CANONICAL_BYTES];

    if (!is_shown_name(name) || place->kind == PLACE_SYNTHETIC)
        return -EOPNOTSUPP;
    if (place->kind != PLACE_HOST)
        return -EPERM;
    if (!place_node(place)->is_real)
        return set_own(place, name, value, size, flags);
    long error = host_result((place->file ? setxattr : lsetxattr)(
        attributes_whole_host_path(place, buffer), name, value, size, flags));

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
    if (!place_node(place)->is_real)
        return set_own(place, name, NULL, 0, XATTR_REPLACE);
    long error = host_result((place->file ? removexattr : lremovexattr)(
        attributes_whole_host_path(place, buffer), name));

    if (error)
        return error == -EOPNOTSUPP ? -ENODATA : error;
    return note_changed(place);
}
