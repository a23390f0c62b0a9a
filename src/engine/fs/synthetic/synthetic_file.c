/* An open synthetic file. Its contents are written whole at each read from the start, so that a
 * program that reads in pieces sees one moment. */
#include "engine/fs/synthetic/synthetic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine/memory/shared.h"

struct synthetic_file {
    struct file file;
    struct synthetic found;
    struct listing listing;
    char *contents;
    size_t size;
    int64_t position;
};

static struct synthetic_file *as_synthetic(const struct file *file)
{
    return CONTAINER_OF(file, struct synthetic_file, file);
}

static void refresh(struct synthetic_file *self)
{
    char *text = synthetic_contents(&self->found, &self->size);

    shared_free(self->contents);
    self->contents = shared_copy(text, self->size + 1);
    free(text);
}

static long read_synthetic(struct file *file, struct transfer *transfer)
{
    struct synthetic_file *self = as_synthetic(file);
    size_t at = transfer->offset >= 0 ? transfer->offset : self->position;

    if (self->found.entry->ops)
        return self->found.entry->ops->read(file, transfer);
    if (S_ISDIR(file->mode))
        return -EISDIR;
    if (self->found.subject.pid && !process_find(self->found.subject.pid))
        return -ESRCH;
    if (at == 0 || !self->contents)
        refresh(self);
    long size = at < self->size ? transfer_put(transfer, self->contents + at, self->size - at) : 0;

    if (size > 0 && transfer->offset < 0)
        self->position += size;
    return size;
}

static long write_synthetic(struct file *file, struct transfer *transfer)
{
    const struct synthetic *found = &as_synthetic(file)->found;
    char text[64] = {0};

    if (found->entry->ops)
        return found->entry->ops->write(file, transfer);
    if (transfer_get(transfer, text, sizeof text - 1) < 0)
        return -EFAULT;
    if (found->entry->store)
        found->entry->store(&found->subject, text);
    return transfer->size;
}

static long seek_synthetic(struct file *file, int64_t offset, int whence)
{
    struct synthetic_file *self = as_synthetic(file);

    if (S_ISCHR(file->mode))
        return 0;
    if (S_ISDIR(file->mode))
        return listing_seek(&self->listing, offset, whence);
    if (whence > SEEK_CUR ||
        __builtin_add_overflow(whence == SEEK_CUR ? self->position : 0, offset, &offset) ||
        offset < 0)
        return -EINVAL;
    return self->position = offset;
}

static long stat_synthetic(struct file *file, struct stat *status)
{
    return synthetic_stat(&as_synthetic(file)->found, status);
}

static long map_synthetic(struct file *file, struct map_source *source)
{
    const struct file_ops *ops = as_synthetic(file)->found.entry->ops;

    return ops && ops->map ? ops->map(file, source) : -ENODEV;
}

static void destroy_synthetic(struct file *file)
{
    struct synthetic_file *self = as_synthetic(file);

    listing_clear(&self->listing);
    shared_free(self->contents);
    shared_free(self);
}

static const struct file_ops synthetic_ops = {
    .name = "synthetic",
    .read = read_synthetic,
    .write = write_synthetic,
    .seek = seek_synthetic,
    .stat = stat_synthetic,
    .map = map_synthetic,
    .destroy = destroy_synthetic,
};

long synthetic_open(const struct synthetic *found, const char *path, int flags,
                    struct file **opened)
{
    if (found->entry->open && !(flags & O_PATH))
        return found->entry->open(&found->subject, flags, opened);
    if ((flags & O_ACCMODE) != O_RDONLY && synthetic_access(found, W_OK) < 0)
        return -EACCES;
    struct synthetic_file *self = shared_alloc(sizeof *self);

    file_init(&self->file, &synthetic_ops, flags, found->entry->mode);
    self->file.device = found->device;
    self->file.inode = found->inode;
    self->file.path = shared_strdup(path);
    self->found = *found;
    *opened = &self->file;
    return 0;
}

const struct synthetic *synthetic_of_file(const struct file *file)
{
    return file->ops == &synthetic_ops ? &as_synthetic(file)->found : NULL;
}

long synthetic_list(struct file *file, struct listing **listing)
{
    struct synthetic_file *self = as_synthetic(file);

    *listing = &self->listing;
    if (listing_is_stale(*listing)) {
        listing_clear(*listing);
        synthetic_fill_listing(&self->found, file->path, *listing);
    }
    return 0;
}
