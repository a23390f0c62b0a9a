/* An open synthetic file. Its contents are written whole at each read from the start, so that a
 * program that reads in pieces sees one moment. */
#include "engine/fs/synthetic/synthetic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/random.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/fs/path.h"
#include "engine/fs/synthetic/tables.h"
#include "engine/io/channel.h"
#include "engine/machine/model.h"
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

static long transfer_data(struct synthetic_file *self, struct transfer *transfer, bool writes)
{
    long size = self->found.entry->transfer(
        &self->found.subject, transfer, transfer->offset >= 0 ? transfer->offset : self->position,
        writes);

    if (size > 0 && transfer->offset < 0)
        self->position += size;
    return size;
}

static long read_synthetic(struct file *file, struct transfer *transfer)
{
    struct synthetic_file *self = as_synthetic(file);
    size_t at = transfer->offset >= 0 ? transfer->offset : self->position;

    if (self->found.entry->ops)
        return self->found.entry->ops->read(file, transfer);
    if (S_ISDIR(file->mode))
        return -EISDIR;
    if (self->found.subject.pid && !subject_thread(&self->found.subject))
        return -ESRCH;
    if (self->found.entry->transfer)
        return transfer_data(self, transfer, false);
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
    if (found->entry->transfer)
        return transfer_data(as_synthetic(file), transfer, true);
    if (transfer_get(transfer, text, sizeof text - 1) < 0)
        return -EFAULT;
    return (found->entry->store ? found->entry->store(&found->subject, text) : 0)
               ?: (long)transfer->size;
}

/* Linux writes the other files of /proc as they are read, and cannot say where they end. */
static bool has_size(const struct file *file)
{
    const char *name = path_last_name(file->path);

    return file->device == MODEL_SYS_DEVICE || path_below(file->path, "/proc/sys") ||
           strcmp(name, "cmdline") == 0 || strcmp(name, "environ") == 0 ||
           strcmp(name, "auxv") == 0;
}

static long seek_synthetic(struct file *file, int64_t offset, int whence)
{
    struct synthetic_file *self = as_synthetic(file);

    if (S_ISCHR(file->mode))
        return 0;
    if (S_ISDIR(file->mode))
        return listing_seek(&self->listing, offset, whence);
    if (whence == SEEK_END && has_size(file)) {
        struct stat status;

        synthetic_stat(&self->found, &status);
        offset = MIN(offset, INT64_MAX - status.st_size) + status.st_size;
        whence = SEEK_SET;
    }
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

static long ioctl_synthetic(struct file *file, uint32_t request, guest_addr argument)
{
    enum {
        ENTROPY_BITS = 256
    };
    struct stat status;

    if (request == FIONREAD && S_ISREG(file->mode) && stat_synthetic(file, &status) == 0)
        return channel_put_int(argument, (int)(status.st_size - as_synthetic(file)->position));
    if (S_ISCHR(file->mode) && strstr(file->path, "random"))
        return request == RNDGETENTCNT     ? channel_put_int(argument, ENTROPY_BITS)
               : _IOC_TYPE(request) == 'R' ? -EPERM
                                           : -EINVAL;
    return -ENOTTY;
}

static uint32_t poll_synthetic(struct file *file)
{
    return S_ISCHR(file->mode) || file->device == MODEL_SYS_DEVICE ? EVENTS_READ | EVENTS_WRITE
                                                                   : EVENTS_READ;
}

/* Linux lets epoll wait for a change in these. None ever comes. */
static bool can_be_polled(const struct synthetic *found)
{
    const char *name = found->entry->name;

    return (S_ISREG(found->entry->mode) && found->device == MODEL_SYS_DEVICE) ||
           strcmp(name, "mounts") == 0 || strcmp(name, "mountinfo") == 0 ||
           strcmp(name, "swaps") == 0 || strcmp(name, "random") == 0;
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

// clang-format off
#define SYNTHETIC_OPS \
    .name = "synthetic", \
    .read = read_synthetic, \
    .write = write_synthetic, \
    .ioctl = ioctl_synthetic, \
    .seek = seek_synthetic, \
    .stat = stat_synthetic, \
    .map = map_synthetic, \
    .destroy = destroy_synthetic
// clang-format on

static const struct file_ops synthetic_ops = {SYNTHETIC_OPS};
static const struct file_ops pollable_ops = {SYNTHETIC_OPS, .poll = poll_synthetic};

long synthetic_open(const struct synthetic *found, const char *path, int flags,
                    struct file **opened)
{
    if (found->entry->open && !(flags & O_PATH))
        return found->entry->open(&found->subject, flags, opened);
    if ((flags & O_ACCMODE) != O_RDONLY && synthetic_access(found, W_OK) < 0)
        return -EACCES;
    struct synthetic_file *self = shared_alloc(sizeof *self);

    file_init(&self->file, can_be_polled(found) ? &pollable_ops : &synthetic_ops, flags,
              found->entry->mode);
    self->file.device = found->device;
    self->file.inode = found->inode;
    self->file.path = shared_strdup(path);
    self->found = *found;
    *opened = &self->file;
    return 0;
}

const struct synthetic *synthetic_of_file(const struct file *file)
{
    return file->ops == &synthetic_ops || file->ops == &pollable_ops ? &as_synthetic(file)->found
                                                                     : NULL;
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
