#include "engine/memory/backing.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/macros.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/shared.h"

static RUN_SHARED struct shared_map by_inode;
static void (*settle_others)(void);

void backings_init(void (*settle)(void))
{
    settle_others = settle;
}

void backing_prepare_change(void)
{
    settle_others();
}

void backing_file_will_change(uint64_t device, uint64_t inode)
{
    if (backing_is_mapped(device, inode))
        backing_prepare_change();
}

static char *host_path_of(int host_fd)
{
    char link[32], path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", host_fd);
    return readlink(link, path, sizeof path - 1) > 0 ? shared_strdup(path) : NULL;
}

static void set_path(struct backing *backing, const char *path)
{
    if (!path || (backing->path && strcmp(backing->path, path) == 0))
        return;
    shared_free(backing->path);
    backing->path = shared_strdup(path);
}

struct backing *backing_for_file(const struct map_source *source)
{
    struct stat status;

    if (fstat(source->host_fd, &status))
        return NULL;

    int64_t changed_ns = status.st_ctim.tv_sec * NS_PER_SECOND + status.st_ctim.tv_nsec;
    struct backing *backing = shared_map_find(&by_inode, source->device, source->inode);

    if (!backing) {
        backing = shared_alloc(sizeof *backing);
        backing->host_path = host_path_of(source->host_fd);
        backing->device = source->device;
        backing->inode = source->inode;
        shared_map_set(&by_inode, source->device, source->inode, backing);
    } else if (backing->size != status.st_size || backing->changed_ns != changed_ns) {
        backing->version++;
    }
    set_path(backing, source->path);
    backing->is_real = source->is_real;
    backing->size = status.st_size;
    backing->changed_ns = changed_ns;
    return backing;
}

struct backing *backing_for_anonymous(void)
{
    return shared_alloc(sizeof(struct backing));
}

void backing_file_changed(uint64_t device, uint64_t inode)
{
    struct backing *backing = shared_map_find(&by_inode, device, inode);

    if (backing)
        code_watch_backing_changed(backing);
}

void backing_file_renamed(uint64_t device, uint64_t inode, const char *from, const char *to)
{
    struct backing *backing = shared_map_find(&by_inode, device, inode);

    if (backing && backing->path && strcmp(backing->path, from) == 0)
        set_path(backing, to);
}

void backing_file_moved(uint64_t device, uint64_t inode, const char *host_path)
{
    struct backing *backing = shared_map_find(&by_inode, device, inode);

    if (!backing)
        return;
    backing_prepare_change();
    if (backing->last_move)
        close(backing->moved_fd);
    if ((backing->moved_fd = open(host_path, O_RDWR | O_CLOEXEC)) < 0 &&
        (backing->moved_fd = open(host_path, O_RDONLY | O_CLOEXEC)) < 0)
        die_errno("cannot map '%s' anew", backing->path);
    backing->host_path = host_path_of(backing->moved_fd);
    code_watch_backing_moved(backing);
}

bool backing_is_mapped(uint64_t device, uint64_t inode)
{
    return shared_map_find(&by_inode, device, inode);
}
