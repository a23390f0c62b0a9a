#include "engine/memory/backing.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/shared.h"

static RUN_SHARED struct shared_map by_host_inode;

static char *host_path_of(int host_fd)
{
    char link[32], path[PATH_MAX] = "";

    snprintf(link, sizeof link, "/proc/self/fd/%d", host_fd);
    return readlink(link, path, sizeof path - 1) > 0 ? shared_strdup(path) : NULL;
}

struct backing *backing_for_file(const struct map_source *source)
{
    struct stat status;

    if (fstat(source->host_fd, &status))
        return NULL;

    int64_t changed_ns = status.st_ctim.tv_sec * NS_PER_SECOND + status.st_ctim.tv_nsec;
    struct backing *backing = shared_map_find(&by_host_inode, status.st_dev, status.st_ino);

    /* The guest's inode number is new at each creation, while the host may reuse its own. */
    if (!backing || backing->inode != source->inode || backing->device != source->device) {
        backing = shared_alloc(sizeof *backing);
        backing->path = source->path ? shared_strdup(source->path) : NULL;
        backing->host_path = host_path_of(source->host_fd);
        backing->device = source->device;
        backing->inode = source->inode;
        shared_map_set(&by_host_inode, status.st_dev, status.st_ino, backing);
    } else if (backing->size != status.st_size || backing->changed_ns != changed_ns) {
        backing->version++;
    }
    backing->size = status.st_size;
    backing->changed_ns = changed_ns;
    return backing;
}

struct backing *backing_for_anonymous(void)
{
    return shared_alloc(sizeof(struct backing));
}

void backing_file_changed(uint64_t host_device, uint64_t host_inode)
{
    struct backing *backing = shared_map_find(&by_host_inode, host_device, host_inode);

    if (backing)
        code_watch_backing_changed(backing);
}
