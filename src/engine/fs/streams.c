#include "engine/fs/streams.h"

#include <dirent.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "engine/fs/fs.h"
#include "engine/fs/host_file.h"
#include "engine/fs/inflow.h"
#include "engine/fs/place.h"
#include "engine/fs/terminal.h"
#include "engine/io/control.h"
#include "engine/io/digest.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/sched/outside.h"
#include "engine/task/signal.h"

enum {
    SHOWN_PIPE_BYTES = 65536,
};

/* One host descriptor that leads out of the run. An inherited one is never closed. */
struct outlet {
    int host_fd;
    int references;
    uint64_t inode;
    struct wait_queue queue;
    struct outside_watch watch;
    struct inflow inflow;
};

struct stream {
    struct file file;
    struct outlet *outlet;
};

/* Set before any fork. */
static struct outlet *terminal_outlet;

static struct outlet *outlet_of(const struct file *file)
{
    return CONTAINER_OF(file, struct stream, file)->outlet;
}

static struct file *open_stream(struct outlet *outlet, const struct file_ops *ops, int flags,
                                mode_t mode, const char *path)
{
    struct stream *stream = shared_alloc(sizeof *stream);

    file_init(&stream->file, ops, flags, mode);
    stream->outlet = outlet;
    outlet->references++;
    stream->file.inode = outlet->inode;
    stream->file.queue = &outlet->queue;
    stream->file.path = path ? shared_strdup(path) : NULL;
    return &stream->file;
}

static struct file *reopen_stream(struct file *file, int flags)
{
    return open_stream(outlet_of(file), file->ops, flags, file->mode, file->path);
}

static void destroy_stream(struct file *file)
{
    struct outlet *outlet = outlet_of(file);

    if (--outlet->references == 0) {
        outside_watch_stop(&outlet->watch);
        close(outlet->host_fd);
        shared_free(outlet);
    }
    shared_free(CONTAINER_OF(file, struct stream, file));
}

static bool host_is_ready(const struct outlet *outlet, short events, int timeout_ms)
{
    struct pollfd wanted = {outlet->host_fd, events, 0};

    return poll(&wanted, 1, timeout_ms) > 0;
}

/* Goes on to the end of the transfer, even if the outside made the stream nonblocking. */
static long write_whole(struct file *file, struct transfer *transfer)
{
    const struct outlet *outlet = outlet_of(file);
    size_t start = transfer->done;
    void *address;
    long result;

    while ((result = transfer_window(transfer, false, &address)) > 0) {
        result = host_result(write(outlet->host_fd, address, result));
        if (UNLIKELY(digest_is_on) && result > 0)
            digest_note_moved(address, result, true);
        if (result == -EAGAIN)
            host_is_ready(outlet, POLLOUT, -1);
        else if (result > 0)
            transfer->done += result;
        else
            break;
    }
    if (result == -EPIPE) {
        caveat(CAVEAT_CLOSED_OUTPUT,
               "whatever read the program's output stopped early; let it read to "
               "the end, or redirect the output to a file");
        signal_raise(SIGPIPE);
    }
    if (transfer->done == start)
        return result;
    scheduler_note_progress();
    return transfer->done - start;
}

/* If there is none, the outlet's queue is woken when there is. */
static bool has_piped_input(struct outlet *outlet, bool may_wait_for_ever)
{
    if (inflow_await(&outlet->inflow, may_wait_for_ever))
        return true;
    outside_watch_start(&outlet->watch, outlet->host_fd, POLLIN, &outlet->queue);
    return false;
}

static long read_pipe(struct file *file, struct transfer *transfer)
{
    struct outlet *outlet = outlet_of(file);
    size_t start = transfer->done;
    void *address;
    long result;

    while ((result = transfer_window_to_fill(transfer, &address)) > 0) {
        if (!has_piped_input(outlet, !transfer->nonblocking && scheduler_is_alone())) {
            result =
                transfer->done > start || transfer->nonblocking
                    ? -EAGAIN
                    : wait_on(&outlet->queue, NO_DEADLINE, "input from a pipe outside the run");
            if (result)
                break;
            continue;
        }
        result = inflow_read(&outlet->inflow, address, result);
        if (result == -EAGAIN)
            continue;
        if (result <= 0)
            break;
        if (UNLIKELY(digest_is_on))
            digest_note_moved(address, result, false);
        transfer->done += result;
        scheduler_note_progress();
    }
    return transfer->done > start ? (long)(transfer->done - start) : result;
}

static uint32_t poll_pipe(struct file *file)
{
    return (file_is_readable(file) && has_piped_input(outlet_of(file), false) ? POLLIN | POLLRDNORM
                                                                              : 0) |
           (file_is_writable(file) ? POLLOUT | POLLWRNORM : 0);
}

/* How much has arrived is the outside's pace, so nothing is promised. */
static long ioctl_pipe(struct file *file, uint32_t request, guest_addr argument)
{
    int waiting = 0;

    (void)file;
    return request == FIONREAD ? guest_copy_out(argument, &waiting, sizeof waiting)
                               : host_file_unknown_ioctl(request);
}

static long fcntl_pipe(struct file *file, int command, uint64_t argument)
{
    (void)file;
    if (command == F_SETPIPE_SZ)
        return MAX((int)argument, SHOWN_PIPE_BYTES);
    return command == F_GETPIPE_SZ ? SHOWN_PIPE_BYTES : -EINVAL;
}

static const struct file_ops pipe_ops = {
    .name = "pipe",
    .read = read_pipe,
    .write = write_whole,
    .poll = poll_pipe,
    .ioctl = ioctl_pipe,
    .fcntl = fcntl_pipe,
    .reopen = reopen_stream,
    .destroy = destroy_stream,
};

/* If there is none, the outlet's queue is woken when there is. */
static bool has_typed_input(struct outlet *outlet)
{
    if (!host_is_ready(outlet, POLLIN, 0)) {
        outside_watch_start(&outlet->watch, outlet->host_fd, POLLIN, &outlet->queue);
        return false;
    }
    return true;
}

static void note_typed_input(void)
{
    caveat(CAVEAT_TERMINAL_INPUT,
           "the program waited for input from a terminal, so counts may vary; "
           "redirect its input from a file, or from /dev/null");
}

static long read_terminal(struct file *file, struct transfer *transfer)
{
    struct outlet *outlet = outlet_of(file);
    char typed[PAGE_BYTES];

    if (transfer->size == 0)
        return 0;
    note_typed_input();
    while (!has_typed_input(outlet)) {
        long error = transfer->nonblocking
                         ? -EAGAIN
                         : wait_on(&outlet->queue, NO_DEADLINE, "input from the terminal");
        if (error)
            return error;
    }
    long size = host_result(read(outlet->host_fd, typed, MIN(transfer->size, sizeof typed)));

    scheduler_note_progress();
    return size > 0 ? transfer_put(transfer, typed, size) : size;
}

static uint32_t poll_terminal(struct file *file)
{
    if (!file_is_readable(file))
        return POLLOUT | POLLWRNORM;
    note_typed_input();
    return POLLOUT | POLLWRNORM | (has_typed_input(outlet_of(file)) ? POLLIN | POLLRDNORM : 0);
}

static long ioctl_terminal(struct file *file, uint32_t request, guest_addr argument)
{
    if (request == FIONREAD && file_is_readable(file))
        note_typed_input();
    return terminal_ioctl(outlet_of(file)->host_fd, request, argument);
}

static long stat_terminal(struct file *file, struct stat *status)
{
    (void)file;
    return fs_stat(AT_FDCWD, TERMINAL_PATH, 0, status);
}

static const struct file_ops terminal_ops = {
    .name = "terminal",
    .read = read_terminal,
    .write = write_whole,
    .poll = poll_terminal,
    .ioctl = ioctl_terminal,
    .stat = stat_terminal,
    .reopen = reopen_stream,
    .destroy = destroy_stream,
};

bool streams_have_terminal(void)
{
    return terminal_outlet != NULL;
}

long streams_open_terminal(int flags, struct file **opened)
{
    if (!terminal_outlet)
        return -ENXIO;
    *opened = open_stream(terminal_outlet, &terminal_ops, flags, S_IFCHR | 0620, TERMINAL_PATH);
    return 0;
}

static struct outlet *create_outlet(int host_fd)
{
    struct outlet outlet = {
        .host_fd = host_fd, .references = 1, .inode = file_new_inode(), .inflow.host_fd = host_fd};

    if (host_fd == STDIN_FILENO)
        outlet.inflow.recording_fd = settings->recording_fd;

    return shared_copy(&outlet, sizeof outlet);
}

static struct file *inherit_pipe(int host_fd, int access)
{
    return open_stream(create_outlet(host_fd), &pipe_ops, access, S_IFIFO | 0600, NULL);
}

/* With no writer and no data, a look at a FIFO finds its end; with a writer, it would wait. */
static bool has_writer(int host_fd)
{
    int scratch[2];

    if (pipe2(scratch, O_CLOEXEC) < 0)
        return false;
    long result = host_result(tee(host_fd, scratch[1], 1, SPLICE_F_NONBLOCK));

    close(scratch[0]);
    close(scratch[1]);
    return result > 0 || result == -EAGAIN;
}

struct file *streams_open_fifo(const struct place *place, int flags)
{
    int access = flags & O_ACCMODE;

    if (access != O_RDONLY && access != O_WRONLY)
        return NULL;
    /* For writing, this fails unless there is a reader. */
    int host_fd = openat(place->host_fd, place->host_path, access | O_NONBLOCK | O_CLOEXEC);

    if (host_fd < 0)
        return NULL;
    if (access == O_RDONLY && !has_writer(host_fd)) {
        close(host_fd);
        return NULL;
    }
    struct outlet *outlet = create_outlet(host_fd);

    outlet->references = 0;
    return open_stream(outlet, &pipe_ops, flags, place_mode(place), place->path);
}

/* Where the host says that an inherited file is, as the guest would name it. To be freed. */
static char *inherited_path(int host_fd)
{
    char host_path[PATH_MAX];

    if (!host_fd_target(host_fd, host_path))
        die_errno("cannot find the file behind descriptor %d", host_fd);
    return fs_guest_path(host_path);
}

static struct file *inherit_terminal(int host_fd, int access)
{
    struct outlet *outlet = create_outlet(host_fd);

    if (!terminal_outlet)
        terminal_outlet = outlet;
    return open_stream(outlet, &terminal_ops, access | OPEN_LARGE_FILE, S_IFCHR | 0620,
                       TERMINAL_PATH);
}

/* It keeps the file's identity, by which grep and cat avoid reading their own output. A file that
 * may be written is real under all its names, and its times are those of a new one. */
static struct file *inherit_real_file(int host_fd, const struct stat *status, int flags)
{
    long copy = host_descriptor(fcntl(host_fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));

    if (copy < 0)
        die_errno("cannot pass descriptor %d on to the program", host_fd);

    char *path = inherited_path(host_fd);
    struct node *node = flags & O_ACCMODE ? node_create(status) : node_get(status, NULL);
    struct host_file *host = host_file_create(copy, node, status->st_mode,
                                              flags & (O_ACCMODE | O_APPEND | O_PATH), path);

    if (host_fd <= STDERR_FILENO)
        node->origin = MAX(node->origin, settings->output_origins[host_fd]);
    free(path);
    return &host->file;
}

static struct file *inherit_device(const char *path, int access)
{
    struct synthetic device;
    struct file *file;

    CHECK(synthetic_find(path, &device) == 0 &&
              synthetic_open(&device, path, access | OPEN_LARGE_FILE, &file) == 0,
          "cannot open %s", path);
    return file;
}

static struct file *inherit(int fd, int flags, const struct stat *status)
{
    bool is_output = fd == STDOUT_FILENO || fd == STDERR_FILENO;
    /* Whether a standard stream also works the other way is an accident of who opened it. And
     * polling an output that could be read would look for typed input. */
    int access = is_output ? O_WRONLY : fd == STDIN_FILENO ? O_RDONLY : flags & O_ACCMODE;
    const char *device = S_ISCHR(status->st_mode) ? synthetic_device_path(status->st_rdev) : NULL;

    if (is_output && settings->portable)
        return inherit_pipe(fd, access);
    if (is_output && S_ISREG(status->st_mode))
        return inherit_real_file(fd, status, O_WRONLY | (flags & O_APPEND));
    if (S_ISREG(status->st_mode) || S_ISDIR(status->st_mode))
        return inherit_real_file(fd, status, flags);
    if (device)
        return inherit_device(device, access);
    if (S_ISCHR(status->st_mode) && isatty(fd))
        return inherit_terminal(fd, fd == STDIN_FILENO ? O_RDWR : access);
    return control_open(status, access) ?: inherit_pipe(fd, access);
}

void streams_inherit(struct descriptor_table *table)
{
    struct dirent **entries;
    int count = scandir("/proc/self/fd", &entries, NULL, versionsort);

    if (settings->recording_fd)
        fcntl(settings->recording_fd, F_SETFD, FD_CLOEXEC);
    if (count < 0)
        die_errno("cannot read /proc/self/fd; steady needs /proc to be mounted");
    for (int i = 0; i < count; i++) {
        int fd = entries[i]->d_name[0] == '.' ? -1 : atoi(entries[i]->d_name);
        struct stat status;

        /* The engine's own descriptors are all close-on-exec. */
        if (fd >= 0 && fcntl(fd, F_GETFD) == 0 && fstat(fd, &status) == 0)
            descriptors_put(table, fd, inherit(fd, fcntl(fd, F_GETFL), &status), false);
        free(entries[i]);
    }
    free(entries);
}
