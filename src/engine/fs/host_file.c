#include "engine/fs/host_file.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <linux/fs.h>

#include "engine/fs/events.h"
#include "engine/fs/fs.h"
#include "engine/fs/portable.h"
#include "engine/io/digest.h"
#include "engine/io/inotify.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/task/signal.h"

/* Directories have their own, since every relative path needs a directory's. */
static RUN_SHARED uint64_t file_names_version, directory_names_version;

static struct host_file *as_host(const struct file *file)
{
    return CONTAINER_OF(file, struct host_file, file);
}

void host_file_names_changed(mode_t mode)
{
    file_names_version++;
    directory_names_version += S_ISDIR(mode);
}

static uint64_t names_version(const struct file *file)
{
    return S_ISDIR(file->mode) ? directory_names_version : file_names_version;
}

static void refresh_path(struct host_file *host)
{
    char real[PATH_MAX], buffer[PATH_CANONICAL_BYTES];

    host->path_version = names_version(&host->file);
    if (host->has_no_name || !host_fd_target(host->host_fd, real))
        return;
    temporary_strip_private(real);
    if (strcmp(real, portable_real_path(host->file.path, buffer)) == 0)
        return;
    shared_free(host->file.path);
    host->file.path = shared_strdup(portable_shown_path(real, buffer));
}

const char *fs_file_path(struct file *file)
{
    struct host_file *host = host_file_of(file);

    if (host && host->path_version != names_version(file))
        refresh_path(host);
    return file->path;
}

void host_file_contents_changed(struct node *node)
{
    node_contents_changed(node);
    backing_file_changed(node->host_device, node->host_inode);
}

static void note_modified(struct host_file *host)
{
    host_file_contents_changed(host->node);
    events_file(&host->file, IN_MODIFY);
    scheduler_note_progress();
}

static long move_data(int host_fd, struct transfer *transfer, bool writing)
{
    size_t start = transfer->done;
    void *address;
    long size;

    while ((size = transfer_window(transfer, !writing, &address)) > 0) {
        int64_t at = transfer->offset + (transfer->done - start);
        long moved;

        if (transfer->offset < 0)
            moved = writing ? write(host_fd, address, size) : read(host_fd, address, size);
        else
            moved =
                writing ? pwrite(host_fd, address, size, at) : pread(host_fd, address, size, at);
        if (moved < 0) {
            size = host_result(moved);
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

static long size_of(const struct host_file *host)
{
    struct stat status;

    return fstat(host->host_fd, &status) == 0 ? status.st_size : -errno;
}

static int64_t position_of(const struct host_file *host, const struct transfer *transfer)
{
    return transfer->offset >= 0 ? transfer->offset : lseek(host->host_fd, 0, SEEK_CUR);
}

static long read_file(struct file *file, struct transfer *transfer)
{
    if (S_ISDIR(file->mode))
        return -EISDIR;
    struct host_file *host = as_host(file);
    long result = move_data(host->host_fd, transfer, false);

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

    if (result == 0)
        result = move_data(host->host_fd, transfer, true);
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
    return host_result(lseek(host->host_fd, offset, whence));
}

static long stat_file(struct file *file, struct stat *status)
{
    struct stat host_status;

    if (fstat(as_host(file)->host_fd, &host_status) != 0)
        return -errno;
    node_describe(as_host(file)->node, &host_status, status);
    return 0;
}

/* What the guest reads through a mapping passes no call, so the whole file counts as seen. */
static void add_mapping_to_digest(struct host_file *host)
{
    if (!host->node->is_in_digest)
        digest_note_mapped(fs_file_path(&host->file), digest_of_file(host->host_fd));
    host->node->is_in_digest = true;
    if (file_is_writable(&host->file))
        digest_note_changed(fs_file_path(&host->file));
}

static long map_file(struct file *file, struct map_source *source)
{
    if (!S_ISREG(file->mode))
        return -ENODEV;
    if (UNLIKELY(digest_is_on))
        add_mapping_to_digest(as_host(file));
    *source = (struct map_source){
        .host_fd = as_host(file)->host_fd,
        .path = fs_file_path(file),
        .device = file->device,
        .inode = file->inode,
    };
    return 0;
}

long host_file_unknown_ioctl(uint32_t request)
{
    if (request == FICLONE || request == FICLONERANGE || request == FIDEDUPERANGE)
        return -EOPNOTSUPP;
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
        value = size_of(host) - lseek(host->host_fd, 0, SEEK_CUR);
    else if (request != FIGETBSZ)
        return host_file_unknown_ioctl(request);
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

/* The last release frees the path that it saw, so only a copy may be brought up to date. */
static void report_close(struct file *file)
{
    file->path = shared_strdup(file->path);
    events_file(file, file_is_writable(file) ? IN_CLOSE_WRITE : IN_CLOSE_NOWRITE);
    shared_free(file->path);
}

/* A file that never had a name stays known while it is open, since it may be given one. */
static bool ends_with_last_close(const struct host_file *host)
{
    struct stat status;

    return host->has_no_name && host->node->references == 2 && fstat(host->host_fd, &status) == 0 &&
           status.st_nlink == 0;
}

static void destroy_file(struct file *file)
{
    struct host_file *host = as_host(file);

    if (inotify_is_watching())
        report_close(file);
    if (ends_with_last_close(host))
        node_forget(host->node);
    node_release(host->node);
    close(host->host_fd);
    listing_clear(&host->listing);
    shared_free(host);
}

/* With all the access that can be had, since it serves every kind of lock. */
static int open_on_host(struct file *file)
{
    const struct host_file *host = host_file_of(file);
    char path[HOST_FD_PATH_BYTES];

    if (host->has_no_name)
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
    host->node = node_hold(node);
    host->path_version = names_version(&host->file);
    return host;
}

struct host_file *host_file_of(const struct file *file)
{
    return file->ops == &host_file_ops ? as_host(file) : NULL;
}

long host_file_truncate(struct host_file *host, int64_t size)
{
    long error = size > size_of(host) ? host_file_check_size(size) : 0;

    if (!error)
        error = host_result(ftruncate(host->host_fd, size));
    if (!error)
        note_modified(host);
    return error;
}

static long write_zeros(const struct host_file *host, int64_t start, int64_t end)
{
    static const char zeros[64 * KIB];

    while (start < end) {
        long written = pwrite(host->host_fd, zeros, MIN((int64_t)sizeof zeros, end - start), start);

        if (written < 0)
            return host_result(written);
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
    return host_result(ftruncate(host->host_fd, end));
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

    if (!error)
        error = host_result(fallocate(host->host_fd, mode, offset, size));
    if (error == -EOPNOTSUPP)
        error = imitate_allocation(host, mode, offset, end);
    if (!error)
        note_modified(host);
    return error;
}

long host_file_set_append(struct host_file *host, bool append)
{
    return host_result(fcntl(host->host_fd, F_SETFL, append ? O_APPEND : 0));
}

long host_file_list(struct host_file *host, struct listing **listing)
{
    *listing = &host->listing;
    events_file(&host->file, IN_ACCESS);
    if (!listing_is_stale(*listing))
        return 0;
    char buffer[PATH_CANONICAL_BYTES];
    const char *path = fs_file_path(&host->file), *real = portable_real_path(path, buffer);

    listing_clear(*listing);
    long error = temporary_is_root(real) ? temporary_list(*listing, host->host_fd, real)
                                         : listing_add_host(*listing, host->host_fd, path, NULL);
    listing_finish(*listing);
    return error;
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
