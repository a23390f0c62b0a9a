#include "engine/fs/host_file.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <linux/fs.h>

#include "engine/fs/directory.h"
#include "engine/fs/events.h"
#include "engine/fs/layer/contents.h"
#include "engine/fs/layer/scratch.h"
#include "engine/io/digest.h"
#include "engine/io/inotify.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/task/signal.h"

static struct host_file *as_host(const struct file *file)
{
    return CONTAINER_OF(file, struct host_file, file);
}

static void note_modified(struct host_file *host)
{
    node_contents_changed(host->node);
    backing_file_changed(MODEL_DISK_DEVICE, host->node->inode);
    events_file(&host->file, IN_MODIFY);
    scheduler_note_progress();
}

/* The result of a host call that stores data. */
static long stored(const struct host_file *host, long result)
{
    return host->node->is_real ? host_result(result) : scratch_result(result);
}

static long size_of(const struct host_file *host)
{
    struct stat status;

    return fstat(host->host_fd, &status) == 0 ? MAX(status.st_size - host->node->origin, 0)
                                              : -errno;
}

static int64_t position_of(const struct host_file *host, const struct transfer *transfer)
{
    return transfer->offset >= 0 ? transfer->offset
                                 : lseek(host->host_fd, 0, SEEK_CUR) - host->node->origin;
}

static bool has_missing_pieces(const struct host_file *host)
{
    return host->node->contents && host->node->contents->has_piece;
}

static long read_pieces(const struct host_file *host, void *address, size_t size, int64_t at)
{
    long moved = contents_read(host->node->contents, address, size,
                               at >= 0 ? at : lseek(host->host_fd, 0, SEEK_CUR));

    if (moved > 0 && at < 0)
        lseek(host->host_fd, moved, SEEK_CUR);
    return moved;
}

/* `at` is the host's offset, or -1 for the file's position. */
static long move_part(const struct host_file *host, void *address, size_t size, int64_t at,
                      bool writing)
{
    int fd = host->host_fd;

    if (writing)
        return stored(host, at < 0 ? write(fd, address, size) : pwrite(fd, address, size, at));
    if (has_missing_pieces(host))
        return host_result(read_pieces(host, address, size, at));
    return host_result(at < 0 ? read(fd, address, size) : pread(fd, address, size, at));
}

static long move_data(const struct host_file *host, struct transfer *transfer, bool writing)
{
    size_t start = transfer->done;
    void *address;
    long size;

    while ((size = writing ? transfer_window(transfer, false, &address)
                           : transfer_window_to_fill(transfer, &address)) > 0) {
        int64_t at = transfer->offset < 0 ? -1
                                          : host->node->origin + transfer->offset +
                                                (int64_t)(transfer->done - start);
        long moved = move_part(host, address, size, at, writing);

        if (moved < 0) {
            size = moved;
            break;
        }
        if (UNLIKELY(digest_is_on))
            digest_note_moved(address, moved, writing);
        transfer->done += moved;
        /* After a short write, the next one tells whether the disk is full. */
        if (moved < size && (!writing || moved == 0))
            break;
    }
    return transfer->done > start || size > 0 ? (long)(transfer->done - start) : size;
}

static long read_file(struct file *file, struct transfer *transfer)
{
    if (S_ISDIR(file->mode))
        return -EISDIR;
    struct host_file *host = as_host(file);
    long result = move_data(host, transfer, false);

    /* At the end of the file, a bad buffer goes unnoticed. */
    if (result == -EFAULT && position_of(host, transfer) >= size_of(host))
        return 0;
    if (result > 0)
        events_file(file, IN_ACCESS);
    return result;
}

long host_file_check_size(uint64_t size)
{
    if (size <= current->process->limits[RLIMIT_FSIZE].rlim_cur)
        return 0;
    signal_raise(SIGXFSZ);
    return -EFBIG;
}

/* Cuts a write short at RLIMIT_FSIZE. */
static long limit_write(const struct host_file *host, struct transfer *transfer)
{
    rlim_t limit = current->process->limits[RLIMIT_FSIZE].rlim_cur;

    if (limit == RLIM_INFINITY || transfer->size == 0)
        return 0;
    int64_t at = host->file.flags & O_APPEND ? size_of(host) : position_of(host, transfer);
    long error = host_file_check_size((uint64_t)at + 1);

    if (!error)
        transfer->size = MIN(transfer->size, limit - at);
    return error;
}

static long write_file(struct file *file, struct transfer *transfer)
{
    struct host_file *host = as_host(file);
    long result = limit_write(host, transfer);

    if (result || transfer->size == 0)
        return result;
    host_file_prepare_change(host, true);
    if (has_missing_pieces(host) && !(file->flags & O_APPEND))
        contents_fill(host->node->contents, position_of(host, transfer), (int64_t)transfer->size);
    result = move_data(host, transfer, true);
    if (result > 0)
        note_modified(host);
    return result;
}

static long seek_file(struct file *file, int64_t offset, int whence)
{
    struct host_file *host = as_host(file);

    if (S_ISDIR(file->mode))
        return listing_seek(&host->listing, offset, whence);
    if (whence == SEEK_DATA || whence == SEEK_HOLE) {
        long size = size_of(host);

        if (offset < 0 || offset >= size)
            return -ENXIO;
        offset = whence == SEEK_DATA ? offset : size;
        whence = SEEK_SET;
    }
    if (whence == SEEK_SET &&
        (offset < 0 || __builtin_add_overflow(offset, host->node->origin, &offset)))
        return -EINVAL;

    long position = host_result(lseek(host->host_fd, offset, whence));

    return position < 0 ? position : MAX(position - host->node->origin, 0);
}

long host_file_status(const struct host_file *host, struct stat *status)
{
    const struct node *node = host->node;

    *status = (struct stat){0};
    if (host->host_fd >= 0 && fstat(host->host_fd, status) != 0)
        return -errno;
    if (node->contents)
        status->st_nlink = node->host_links;
    status->st_size = MAX(status->st_size - host->node->origin, 0);
    node_overlay(node, status);
    return 0;
}

static long stat_file(struct file *file, struct stat *status)
{
    struct stat host_status;
    long error = host_file_status(as_host(file), &host_status);

    if (!error)
        node_describe(as_host(file)->node, &host_status, status);
    return error;
}

/* What the guest reads through a mapping passes no call, so the whole file counts as seen. */
static void add_mapping_to_digest(struct host_file *host)
{
    if (!host->node->is_in_digest)
        digest_note_mapped(host->file.path, digest_of_file(host->host_fd));
    host->node->is_in_digest = true;
    if (file_is_writable(&host->file) && host->node->is_real)
        digest_note_changed(host->file.path);
}

static long map_file(struct file *file, struct map_source *source)
{
    if (!S_ISREG(file->mode))
        return -ENODEV;
    if (source->may_write)
        host_file_prepare_change(as_host(file), true);
    if (source->is_writable)
        node_contents_changed(as_host(file)->node);
    if (has_missing_pieces(as_host(file)))
        contents_complete(as_host(file)->node->contents, file->path);
    if (UNLIKELY(digest_is_on))
        add_mapping_to_digest(as_host(file));
    *source = (struct map_source){
        .host_fd = as_host(file)->host_fd,
        .path = file->path,
        .device = file->device,
        .inode = file->inode,
        .is_real = as_host(file)->node->is_real,
    };
    return 0;
}

long host_file_unknown_ioctl(uint32_t request)
{
    if (request == FICLONE || request == FICLONERANGE || request == FIDEDUPERANGE)
        return -EXDEV;
    /* Terminals; attributes and extents; block devices; XFS, Btrfs and virtual consoles. */
    static const unsigned char ordinary_types[] = {'T', 'f', 0x12, 'X', 0x94, 'K'};

    if (!memchr(ordinary_types, _IOC_TYPE(request), sizeof ordinary_types))
        caveat(CAVEAT_UNMODELLED_IOCTL, "the program used ioctl %#x, which failed with ENOTTY",
               request);
    return -ENOTTY;
}

static long ioctl_file(struct file *file, uint32_t request, guest_addr argument)
{
    const struct host_file *host = as_host(file);
    int value = MODEL_BLOCK_BYTES;

    if (request == FIONREAD && S_ISREG(file->mode))
        value = size_of(host) - file_seek(file, 0, SEEK_CUR);
    else if (request != FIGETBSZ) /* the rest belong to other file systems, or are not supported */
        return request == FICLONE || request == FICLONERANGE || request == FIDEDUPERANGE
                   ? -EOPNOTSUPP
                   : -ENOTTY;
    return guest_copy_out(argument, &value, sizeof value);
}

static long fcntl_file(struct file *file, int command, uint64_t argument)
{
    if (command != F_ADD_SEALS && command != F_GET_SEALS)
        return command == F_GETPIPE_SZ || command == F_SETPIPE_SZ ? -EBADF : -EINVAL;
    /* Any file on a tmpfs would have seals. */
    if (strncmp(file->path, "/memfd:", strlen("/memfd:")) != 0)
        return -EINVAL;
    return host_result(fcntl(as_host(file)->host_fd, command, (unsigned)argument));
}

/* A file that never had a name stays known while it is open, since it may be given one. */
static bool ends_with_last_close(const struct host_file *host)
{
    struct stat status;

    return host->has_no_name && host->node->is_real && host->node->references == 2 &&
           fstat(host->host_fd, &status) == 0 && status.st_nlink == 0;
}

static void destroy_file(struct file *file)
{
    struct host_file *host = as_host(file);

    if (inotify_is_watching())
        events_file(file, file_is_writable(file) ? IN_CLOSE_WRITE : IN_CLOSE_NOWRITE);
    if (ends_with_last_close(host))
        node_forget(host->node);
    host_file_forget(host);
    if (host->host_fd >= 0)
        close(host->host_fd);
    listing_clear(&host->listing);
    shared_free(host);
}

/* With all the access that can be had, since it serves every kind of lock. */
static int open_on_host(struct file *file)
{
    const struct host_file *host = host_file_of(file);
    char path[HOST_FD_PATH_BYTES];

    if (host->has_no_name || !host->node->is_real)
        return -1;
    int host_fd = open(host_fd_path(host->host_fd, path), O_RDWR | O_CLOEXEC);

    return host_fd >= 0 ? host_fd : open(path, (file->flags & O_ACCMODE) | O_CLOEXEC);
}

static const struct file_ops host_file_ops = {
    .name = "file",
    .read = read_file,
    .write = write_file,
    .ioctl = ioctl_file,
    .fcntl = fcntl_file,
    .seek = seek_file,
    .stat = stat_file,
    .map = map_file,
    .open_on_host = open_on_host,
    .destroy = destroy_file,
};

int host_file_status_flags(int open_flags)
{
    int flags = open_flags & ~(O_CREAT | O_EXCL | O_NOCTTY | O_TRUNC | O_CLOEXEC | O_ASYNC);

    return flags & O_PATH ? flags : flags | OPEN_LARGE_FILE;
}

struct host_file *host_file_create(int host_fd, struct node *node, mode_t mode, int flags,
                                   const char *path)
{
    struct host_file *host = shared_alloc(sizeof *host);

    file_init(&host->file, &host_file_ops, host_file_status_flags(flags), mode);
    host->file.device = MODEL_DISK_DEVICE;
    host->file.inode = node->inode;
    host->file.path = shared_strdup(path);
    host->host_fd = host_fd;
    host_file_register(host, node);
    return host;
}

struct host_file *host_file_of(const struct file *file)
{
    return file->ops == &host_file_ops ? as_host(file) : NULL;
}

static long set_size(struct host_file *host, int64_t size)
{
    host_file_prepare_change(host, size > 0);

    long error =
        stored(host, ftruncate(host->host_fd,
                               host->node->origin + MIN(size, INT64_MAX - host->node->origin)));

    if (error)
        return error;
    if (host->node->contents)
        contents_note_truncated(host->node->contents, size);
    note_modified(host);
    return 0;
}

long host_file_truncate(struct host_file *host, int64_t size)
{
    return (size > size_of(host) ? host_file_check_size(size) : 0) ?: set_size(host, size);
}

/* The descriptor need not be open to write. */
void host_file_empty(struct host_file *host)
{
    host_file_prepare_change(host, false);
    host->node->origin = 0;
    if (host->node->contents) {
        close((int)scratch_open(host->node->contents->number, O_WRONLY | O_TRUNC));
        contents_note_truncated(host->node->contents, 0);
    }
    note_modified(host);
}

/* A private file is gone before the disk could matter. */
long host_file_sync(const struct host_file *host, bool data_only)
{
    if (!host->node->is_real)
        return 0;
    return host_result(data_only ? fdatasync(host->host_fd) : fsync(host->host_fd));
}

static long write_zeros(const struct host_file *host, int64_t start, int64_t end)
{
    static const char zeros[64 * KIB];

    while (start < end) {
        long written = pwrite(host->host_fd, zeros, MIN((int64_t)sizeof zeros, end - start), start);

        if (written < 0)
            return stored(host, written);
        start += written;
    }
    return 0;
}

/* What `fallocate` does to the size and contents, for a file system that lacks the mode. */
static long imitate_allocation(struct host_file *host, int mode, int64_t start, int64_t end)
{
    long size = size_of(host), error = 0;

    if (mode & (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE)) {
        host_file_set_append(host, false);
        error = write_zeros(host, start, MIN(end, size));
        host_file_set_append(host, host->file.flags & O_APPEND);
    }
    if (error || mode & FALLOC_FL_KEEP_SIZE || end <= size)
        return error;
    return stored(host, ftruncate(host->host_fd, end));
}

long host_file_allocate(struct host_file *host, int mode, int64_t offset, int64_t size)
{
    int action = mode & ~FALLOC_FL_KEEP_SIZE;
    int64_t end;

    if (action && action != FALLOC_FL_ZERO_RANGE &&
        mode != (FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE))
        return -EOPNOTSUPP;
    if (__builtin_add_overflow(offset, size, &end))
        return -EFBIG;
    long error = mode == action && end > size_of(host) ? host_file_check_size(end) : 0;

    if (error)
        return error;
    host_file_prepare_change(host, true);
    if (action && has_missing_pieces(host))
        contents_fill(host->node->contents, offset, size);
    /* Reserving room in the layer would only waste it. */
    error = host->node->is_real || action
                ? stored(host, fallocate(host->host_fd, mode, host->node->origin + offset, size))
                : -EOPNOTSUPP;
    if (error == -EOPNOTSUPP)
        error = imitate_allocation(host, mode, offset, end);
    if (!error)
        note_modified(host);
    return error;
}

long host_file_set_append(struct host_file *host, bool append)
{
    /* A descriptor that cannot be written yet gets the flag with the private copy. */
    if (!host->node->is_real && !host->node->contents)
        return 0;
    return host_result(fcntl(host->host_fd, F_SETFL, append ? O_APPEND : 0));
}

long host_file_list(struct host_file *host, struct listing **listing)
{
    *listing = &host->listing;
    events_file(&host->file, IN_ACCESS);
    if (!listing_is_stale(*listing))
        return 0;
    listing_clear(*listing);
    return directory_list(*listing, host->node, host->host_fd, host->file.path);
}

long host_file_create_in_memory(const char *name, unsigned flags, struct file **created)
{
    char label[PATH_MAX];
    struct stat status;

    /* Huge pages and the flags of later kernels are not on every host. */
    if (flags & ~(MFD_CLOEXEC | MFD_ALLOW_SEALING))
        return -EINVAL;
    long host_fd = host_descriptor(memfd_create(name, flags | MFD_CLOEXEC));

    if (host_fd < 0)
        return host_fd;
    CHECK(fstat(host_fd, &status) == 0, "cannot stat a memfd");
    snprintf(label, sizeof label, "/memfd:%s (deleted)", name);
    struct host_file *host =
        host_file_create(host_fd, node_create(&status), status.st_mode, O_RDWR, label);

    host->has_no_name = true;
    *created = &host->file;
    return 0;
}
