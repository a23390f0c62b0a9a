/* What has to follow when a file that is open gets another name, or other storage. */
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "engine/fs/attributes.h"
#include "engine/fs/host_file.h"
#include "engine/fs/layer/contents.h"
#include "engine/fs/layer/names.h"
#include "engine/fs/layer/scratch.h"
#include "engine/fs/portable.h"
#include "engine/fs/rights.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"

static RUN_SHARED struct list all;

void host_file_register(struct host_file *host, struct node *node)
{
    host->node = node_hold(node);
    list_append(&node->open_files, &host->in_node);
    list_append(&all, &host->in_run);
}

void host_file_forget(struct host_file *host)
{
    list_remove(&host->in_node);
    list_remove(&host->in_run);
    node_drop_if_unused(host->node);
    node_release(host->node);
}

/* If the file's path lies at or below `from`, puts `to` in place of that part. */
static bool replace_prefix(struct host_file *host, const char *from, const char *to)
{
    char buffers[2][PATH_CANONICAL_BYTES];
    const char *rest = path_below(portable_real_path(host->file.path, buffers[0]),
                                  portable_real_path(from, buffers[1]));

    if (!rest || host->has_no_name)
        return false;

    char *path = xasprintf("%s%s", to, rest);

    if (strlen(path) < PATH_CANONICAL_BYTES) {
        shared_free(host->file.path);
        host->file.path = shared_strdup(path);
    }
    free(path);
    return true;
}

void host_file_note_removed(struct node *node, const char *path)
{
    char *gone = xasprintf("%s" PATH_DELETED, path);

    LIST_FOR_EACH(struct host_file, host, &node->open_files, in_node)
        replace_prefix(host, path, gone);
    backing_file_renamed(MODEL_DISK_DEVICE, node->inode, path, gone);
    free(gone);
}

void host_file_note_moved(struct node *node, const char *from, struct node *other, const char *to)
{
    if (other || S_ISDIR(node->mode)) {
        LIST_FOR_EACH(struct host_file, host, &all, in_run)
            if (!replace_prefix(host, from, to) && other)
                replace_prefix(host, to, from);
    } else {
        LIST_FOR_EACH(struct host_file, host, &node->open_files, in_node)
            replace_prefix(host, from, to);
    }
    backing_file_renamed(MODEL_DISK_DEVICE, node->inode, from, to);
    if (other)
        backing_file_renamed(MODEL_DISK_DEVICE, other->inode, to, from);
}

int host_file_start_contents(struct node *node)
{
    int host_fd;

    node->contents = contents_create(-1, &host_fd);
    return host_fd;
}

static void move_descriptor(struct host_file *host, const char *path)
{
    bool has_data = S_ISREG(host->file.mode) || S_ISDIR(host->file.mode);
    int flags = has_data ? host->file.flags & (O_ACCMODE | O_APPEND | O_PATH) : O_PATH | O_NOFOLLOW;
    int moved = open(path, flags | O_CLOEXEC);

    if (moved < 0)
        outcome_refuse("cannot open '%s' anew: %s", host->file.path, strerror(errno));
    if (host->host_fd < 0) {
        host->host_fd = moved;
        return;
    }
    if (S_ISREG(host->file.mode))
        lseek(moved, MAX(lseek(host->host_fd, 0, SEEK_CUR), 0), SEEK_SET);
    dup3(moved, host->host_fd, O_CLOEXEC);
    close(moved);
}

void host_file_move_all(struct node *node, const char *path)
{
    LIST_FOR_EACH(struct host_file, host, &node->open_files, in_node)
        move_descriptor(host, path);
    backing_file_moved(MODEL_DISK_DEVICE, node->inode, path);
}

/* What the host answered for the file until now, the node has to answer from here on. */
static void take_over_status(struct host_file *host)
{
    struct node *node = host->node;
    struct place place;

    CHECK(place_of_file(&place, &host->file) == 0, "cannot stat '%s'", host->file.path);
    attributes_take_over_extended(&place);
    rights_set(node, place.host_status.st_mode, place.host_status.st_uid, place.host_status.st_gid);
    node->host_links = place.host_status.st_nlink - node->added_links;
    node->host_path = node->host_path ?: host_copy_target(host->host_fd);
}

void host_file_prepare_change(struct host_file *host, bool keeps_data)
{
    struct node *node = host->node;
    char path[HOST_FD_PATH_BYTES];
    int copy_fd;

    backing_file_will_change(MODEL_DISK_DEVICE, node->inode);
    if (node->is_real || node->contents)
        return;

    bool is_readable = !(fcntl(host->host_fd, F_GETFL) & O_PATH);
    struct stat status;

    take_over_status(host);

    off_t size = keeps_data && fstat(host->host_fd, &status) == 0 ? status.st_size : 0;
    node->contents = contents_create(keeps_data && is_readable ? host->host_fd : -1, &copy_fd);
    if (!is_readable)
        scratch_result(ftruncate(copy_fd, size));
    if (backing_is_mapped(MODEL_DISK_DEVICE, node->inode))
        contents_complete(node->contents, host->file.path);
    host_file_move_all(node, host_fd_path(copy_fd, path));
    close(copy_fd);
    layer_note_change_at(host->file.path, node);
}
