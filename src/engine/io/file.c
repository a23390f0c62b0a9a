#include "engine/io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"

static RUN_SHARED uint64_t last_inode;

uint64_t file_new_inode(void)
{
    return ++last_inode;
}

void file_restart_inodes(void)
{
    last_inode = MAX(last_inode, MODEL_FIRST_INODE - 1);
}

void file_init(struct file *file, const struct file_ops *ops, int flags, mode_t mode)
{
    *file = (struct file){
        .ops = ops,
        .references = 1,
        .flags = flags & ~O_CLOEXEC,
        .mode = mode,
        .device = MODEL_ANONYMOUS_DEVICE,
        .inode = file_new_inode(),
        .queue = &file->own_queue,
    };
}

struct file *file_hold(struct file *file)
{
    file->references++;
    return file;
}

void file_release(struct file *file)
{
    if (--file->references > 0)
        return;
    char *path = file->path;

    wait_wake_all(&file->closing, 0);
    if (file->ops->destroy)
        file->ops->destroy(file);
    else
        shared_free(file);
    shared_free(path);
}

void file_default_stat(const struct file *file, struct stat *status)
{
    struct timespec epoch = {.tv_sec = settings->epoch_s};

    *status = (struct stat){
        .st_dev = file->device,
        .st_ino = file->inode,
        .st_nlink = 1,
        .st_mode = file->mode,
        .st_uid = current->process->credentials.fsuid,
        .st_gid = current->process->credentials.fsgid,
        .st_blksize = MODEL_BLOCK_BYTES,
        .st_atim = epoch,
        .st_mtim = epoch,
        .st_ctim = epoch,
    };
}

long file_stat(struct file *file, struct stat *status)
{
    if (file->ops->stat)
        return file->ops->stat(file, status);
    file_default_stat(file, status);
    return 0;
}

long file_seek(struct file *file, int64_t offset, int whence)
{
    if (whence < SEEK_SET || whence > SEEK_HOLE)
        return -EINVAL;
    if (file->ops->seek)
        return file->ops->seek(file, offset, whence);
    /* An eventfd and its kin, which have no type, accept a seek and stay where they are. */
    return file->mode & S_IFMT ? -ESPIPE : 0;
}

uint32_t file_poll(struct file *file)
{
    return file->ops->poll ? file->ops->poll(file) : POLLIN | POLLRDNORM | POLLOUT | POLLWRNORM;
}

bool file_is_readable(const struct file *file)
{
    int access = file->flags & (O_ACCMODE | O_PATH);

    return access == O_RDONLY || access == O_RDWR;
}

bool file_is_writable(const struct file *file)
{
    int access = file->flags & (O_ACCMODE | O_PATH);

    return access == O_WRONLY || access == O_RDWR;
}
