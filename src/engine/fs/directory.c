#include "engine/fs/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/fs/layer/tree.h"
#include "engine/fs/portable.h"
#include "engine/fs/temporary.h"

/* Some file systems leave the type out. */
static uint8_t entry_type(int host_fd, const struct dirent64 *entry)
{
    struct stat status;

    if (entry->d_type != DT_UNKNOWN ||
        fstatat(host_fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return entry->d_type;
    return IFTODT(status.st_mode);
}

static bool is_dots(const char *name)
{
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static bool is_hidden(const char *directory, const char *name)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", directory, name);
    return temporary_hides(path);
}

static long add_real_names(struct listing *listing, int host_fd, const char *path, const char *real,
                           const struct tree_entry *changes)
{
    _Alignas(struct dirent64) char buffer[16 * KIB];
    bool is_temporary = temporary_is_root(real);
    struct stat directory;
    ssize_t size;

    if (fstat(host_fd, &directory) != 0 || lseek(host_fd, 0, SEEK_SET) < 0)
        return -errno;
    while ((size = getdents64(host_fd, buffer, sizeof buffer)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(buffer + at);
            const char *name = entry->d_name;
            const struct tree_entry *change = tree_child(changes, name);

            at += entry->d_reclen;
            if (is_dots(name) || (change && change->state != TREE_THROUGH) ||
                (is_temporary && is_hidden(real, name)))
                continue;
            if (is_temporary)
                temporary_note_listed(real);
            listing_add(listing, name,
                        node_listed_inode(directory.st_dev, entry->d_ino, path, name),
                        entry_type(host_fd, entry));
        }
    }
    return host_result(size);
}

static uint64_t parent_inode(const char *path)
{
    char parent_path[PATH_MAX];
    struct place parent;

    if (snprintf(parent_path, sizeof parent_path, "%s/..", path) >= PATH_MAX ||
        place_find_quietly(&parent, parent_path) < 0 || parent.kind != PLACE_HOST)
        return 1;
    return place_node(&parent)->inode;
}

long directory_list(struct listing *listing, const struct node *node, int host_fd, const char *path)
{
    char buffer[PATH_CANONICAL_BYTES];
    const char *real = portable_real_path(path, buffer);
    struct tree_entry *changes = tree_find(real).entry;

    if (node->is_removed)
        return -ENOENT;

    long error = host_fd < 0 ? 0 : add_real_names(listing, host_fd, path, real, changes);

    listing_add(listing, ".", node->inode, DT_DIR);
    listing_add(listing, "..", parent_inode(path), DT_DIR);
    if (changes)
        LIST_FOR_EACH(struct tree_entry, entry, &changes->children, in_parent)
            if (entry->state == TREE_HELD)
                listing_add(listing, entry->name, entry->node->inode, IFTODT(entry->node->mode));
    listing_finish(listing);
    return error;
}

long directory_list_place(struct listing *listing, const struct place *place)
{
    long host_fd = -1;

    if (place->host_path &&
        (host_fd = host_descriptor(
             openat(place->host_fd, place->host_path, O_RDONLY | O_DIRECTORY | O_CLOEXEC))) < 0)
        return host_fd;

    long error = directory_list(listing, place_node(place), (int)host_fd, place->path);

    if (host_fd >= 0)
        close((int)host_fd);
    return error;
}

long directory_check_empty(const struct place *place)
{
    struct listing listing = {0};
    long error = directory_list_place(&listing, place);
    size_t count = listing.count;

    listing_clear(&listing);
    return error ?: count > 2 ? -ENOTEMPTY : 0;
}
