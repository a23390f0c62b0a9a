/* As in Linux, a pipe is a ring of pages, and is full when all are in use, however little they
 * hold. That decides when a writer blocks and what poll says, so it is modelled as it is. */
#include "engine/io/pipe.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>

#include "engine/io/channel.h"
#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/task/signal.h"

struct pipe_page {
    uint16_t start, end;
    bool is_packet; /* written with O_DIRECT */
    char *data;     /* allocated when first used */
};

struct pipe {
    struct pipe_page *pages;
    size_t page_limit, first_page, page_count, bytes;
    int readers, writers;
    uint64_t reader_opens, writer_opens;
    struct wait_queue queue;
};

struct pipe_end {
    struct file file;
    struct pipe *pipe;
    struct file *node;            /* of a FIFO */
    uint64_t writer_opens_before; /* a FIFO hangs up only after a writer has come and gone */
};

static const struct file_ops pipe_ops;
static RUN_SHARED struct shared_map open_fifos;

static struct pipe_end *end_of(const struct file *file)
{
    return CONTAINER_OF(file, struct pipe_end, file);
}

static struct pipe *pipe_of(const struct file *file)
{
    return end_of(file)->pipe;
}

static struct pipe_page *page_at(const struct pipe *pipe, size_t index)
{
    return &pipe->pages[(pipe->first_page + index) & (pipe->page_limit - 1)];
}

static bool is_full(const struct pipe *pipe)
{
    return pipe->page_count == pipe->page_limit;
}

static void drop_first_page(struct pipe *pipe)
{
    struct pipe_page *page = page_at(pipe, 0);

    pipe->bytes -= page->end - page->start;
    pipe->page_count--;
    /* An empty pipe starts over, so that light use touches one page. */
    pipe->first_page = pipe->page_count ? pipe->first_page + 1 : 0;
}

static void consume(struct pipe *pipe, size_t size, bool whole_packets)
{
    bool was_full = is_full(pipe);

    while (size > 0 && pipe->page_count > 0) {
        struct pipe_page *page = page_at(pipe, 0);
        size_t taken = MIN(size, (size_t)(page->end - page->start));

        page->start += taken;
        pipe->bytes -= taken;
        size -= taken;
        if (page->start == page->end || (page->is_packet && whole_packets))
            drop_first_page(pipe);
    }
    if (was_full && !is_full(pipe))
        wait_wake(&pipe->queue, EVENTS_WRITE);
}

static long copy_out(const struct pipe *pipe, struct transfer *transfer)
{
    size_t total = 0;

    for (size_t i = 0; i < pipe->page_count && transfer->done < transfer->size; i++) {
        const struct pipe_page *page = page_at(pipe, i);
        long count = transfer_put(transfer, page->data + page->start, page->end - page->start);

        if (count < 0)
            return count_or_error(total, count);
        total += count;
        if (page->is_packet)
            break;
    }
    return total;
}

static long receive(struct pipe *pipe, struct transfer *transfer, bool consuming)
{
    bool waited = false;

    if (transfer->size == 0)
        return 0;
    for (; pipe->page_count == 0 && pipe->writers > 0; waited = true) {
        if (transfer->nonblocking)
            return -EAGAIN;
        long error = channel_wait_turn(&pipe->queue, POLLIN, NO_DEADLINE, "data in a pipe");
        if (error)
            return error;
    }
    long count = copy_out(pipe, transfer);
    if (count > 0 && consuming)
        consume(pipe, count, true);
    if (waited && pipe->page_count > 0)
        wait_wake(&pipe->queue, EVENTS_READ);
    return count;
}

static long pipe_read(struct file *file, struct transfer *transfer)
{
    return receive(pipe_of(file), transfer, true);
}

long pipe_peek(struct file *file, struct transfer *transfer)
{
    return receive(pipe_of(file), transfer, false);
}

void pipe_discard(struct file *file, size_t size)
{
    consume(pipe_of(file), size, false);
}

/* The part of a write that is less than a page joins the last page, if all of it fits. */
static long top_up_last_page(struct pipe *pipe, struct transfer *transfer)
{
    size_t size = (transfer->size - transfer->done) % PAGE_BYTES;

    if (size == 0 || pipe->page_count == 0)
        return 0;
    struct pipe_page *page = page_at(pipe, pipe->page_count - 1);
    if (page->is_packet || page->end + size > PAGE_BYTES)
        return 0;
    long count = transfer_get(transfer, page->data + page->end, size);
    if (count < 0)
        return count;
    page->end += count;
    pipe->bytes += count;
    return 0;
}

static long fill_pages(struct pipe *pipe, struct transfer *transfer, bool as_packets)
{
    while (transfer->done < transfer->size && !is_full(pipe)) {
        struct pipe_page *page = page_at(pipe, pipe->page_count);

        if (!page->data)
            page->data = shared_alloc(PAGE_BYTES);
        long count = transfer_get(transfer, page->data, PAGE_BYTES);
        if (count < 0)
            return count;
        *page = (struct pipe_page){0, count, as_packets, page->data};
        pipe->page_count++;
        pipe->bytes += count;
    }
    return 0;
}

long pipe_wait_for_room(struct file *file, bool nonblocking)
{
    struct pipe *pipe = pipe_of(file);

    while (pipe->readers > 0 && is_full(pipe)) {
        if (nonblocking)
            return -EAGAIN;
        long error = channel_wait(&pipe->queue, POLLOUT, NO_DEADLINE, "room in a pipe");
        if (error)
            return error;
    }
    if (pipe->readers == 0) {
        signal_raise(SIGPIPE);
        return -EPIPE;
    }
    return (pipe->page_limit - pipe->page_count) * PAGE_BYTES;
}

static long pipe_write(struct file *file, struct transfer *transfer)
{
    struct pipe *pipe = pipe_of(file);
    size_t start = transfer->done, announced = start;
    long error = pipe->readers > 0 ? top_up_last_page(pipe, transfer) : 0;

    while (error >= 0) {
        if (pipe->readers > 0)
            error = fill_pages(pipe, transfer, file->flags & O_DIRECT);
        if (transfer->done > announced)
            wait_wake(&pipe->queue, EVENTS_READ);
        announced = transfer->done;
        if (error < 0 || transfer->done == transfer->size)
            break;
        error = pipe_wait_for_room(file, transfer->nonblocking);
    }
    return count_or_error(transfer->done - start, error);
}

static uint32_t pipe_poll(struct file *file)
{
    const struct pipe *pipe = pipe_of(file);
    uint32_t events = 0;

    if (file_is_readable(file)) {
        if (pipe->page_count > 0)
            events |= EVENTS_READ;
        if (pipe->writers == 0 && pipe->writer_opens != end_of(file)->writer_opens_before)
            events |= POLLHUP;
    }
    if (file_is_writable(file)) {
        if (!is_full(pipe))
            events |= EVENTS_WRITE;
        if (pipe->readers == 0)
            events |= POLLERR;
    }
    return events;
}

static long pipe_ioctl(struct file *file, uint32_t request, guest_addr argument)
{
    return request == FIONREAD ? channel_put_int(argument, pipe_of(file)->bytes) : -ENOTTY;
}

static void free_pages(struct pipe *pipe, size_t from)
{
    for (size_t i = from; i < pipe->page_limit; i++)
        shared_free(page_at(pipe, i)->data);
    shared_free(pipe->pages);
}

static long resize(struct pipe *pipe, uint32_t bytes)
{
    size_t limit = 1;

    if (bytes > 1U << 31)
        return -EINVAL;
    while (limit * PAGE_BYTES < bytes)
        limit *= 2;
    if (limit * PAGE_BYTES > MODEL_PIPE_MAX_BYTES)
        return -EPERM;
    if (limit < pipe->page_count)
        return -EBUSY;

    struct pipe_page *pages = shared_alloc(limit * sizeof *pages);
    for (size_t i = 0; i < pipe->page_count; i++)
        pages[i] = *page_at(pipe, i);
    free_pages(pipe, pipe->page_count);
    pipe->pages = pages;
    pipe->page_limit = limit;
    pipe->first_page = 0;
    wait_wake(&pipe->queue, EVENTS_WRITE);
    return limit * PAGE_BYTES;
}

static long pipe_fcntl(struct file *file, int command, uint64_t argument)
{
    if (command == F_GETPIPE_SZ)
        return pipe_of(file)->page_limit * PAGE_BYTES;
    return command == F_SETPIPE_SZ ? resize(pipe_of(file), argument) : -EINVAL;
}

static long pipe_stat(struct file *file, struct stat *status)
{
    if (end_of(file)->node)
        return file_stat(end_of(file)->node, status);
    file_default_stat(file, status);
    return 0;
}

static struct pipe *pipe_new(void)
{
    struct pipe *pipe = shared_alloc(sizeof *pipe);

    pipe->page_limit = MODEL_PIPE_PAGES;
    pipe->pages = shared_alloc(pipe->page_limit * sizeof *pipe->pages);
    return pipe;
}

/* `sibling`, if any, lends the new end its identity. */
static struct file *open_end(struct pipe *pipe, int flags, const struct file *sibling,
                             struct file *node)
{
    struct pipe_end *end = shared_alloc(sizeof *end);
    struct file *file = &end->file;

    flags &= O_ACCMODE | O_NONBLOCK | O_DIRECT | O_APPEND;
    file_init(file, &pipe_ops, flags, sibling ? sibling->mode : S_IFIFO | 0600);
    if (sibling) {
        file->device = sibling->device;
        file->inode = sibling->inode;
        file->path = sibling->path ? shared_strdup(sibling->path) : NULL;
    }
    file->queue = &pipe->queue;
    end->pipe = pipe;
    end->node = node ? file_hold(node) : NULL;
    if (node && pipe->writers == 0)
        end->writer_opens_before = pipe->writer_opens;
    pipe->readers += file_is_readable(file);
    pipe->reader_opens += file_is_readable(file);
    pipe->writers += file_is_writable(file);
    pipe->writer_opens += file_is_writable(file);
    /* No poll bit comes true, so this wakes only those who wait in `open`. */
    wait_wake(&pipe->queue, POLLMSG);
    return file;
}

static struct file *pipe_reopen(struct file *file, int flags)
{
    return open_end(pipe_of(file), flags, file, end_of(file)->node);
}

static void pipe_destroy(struct file *file)
{
    struct pipe_end *end = end_of(file);
    struct pipe *pipe = end->pipe;

    pipe->readers -= file_is_readable(file);
    pipe->writers -= file_is_writable(file);
    if (pipe->readers == 0 && pipe->writers == 0) {
        if (end->node)
            shared_map_set(&open_fifos, file->device, file->inode, NULL);
        free_pages(pipe, 0);
        shared_free(pipe);
    } else if (pipe->readers == 0 || pipe->writers == 0) {
        wait_wake_all(&pipe->queue, EVENTS_ANY);
    }
    if (end->node)
        file_release(end->node);
    shared_free(end);
}

static const struct file_ops pipe_ops = {
    .name = "pipe",
    .read = pipe_read,
    .write = pipe_write,
    .poll = pipe_poll,
    .ioctl = pipe_ioctl,
    .fcntl = pipe_fcntl,
    .stat = pipe_stat,
    .reopen = pipe_reopen,
    .destroy = pipe_destroy,
};

void pipe_create(int flags, struct file *ends[2])
{
    struct pipe *pipe = pipe_new();

    ends[0] = open_end(pipe, O_RDONLY | (flags & O_NONBLOCK), NULL, NULL);
    ends[1] = open_end(pipe, O_WRONLY | flags, ends[0], NULL);
}

static long wait_for_open(struct pipe *pipe, const uint64_t *opens, const char *what)
{
    for (uint64_t before = *opens; *opens == before;) {
        long error = channel_wait(&pipe->queue, POLLMSG, NO_DEADLINE, what);
        if (error)
            return error;
    }
    return 0;
}

long pipe_open_fifo(struct file *node, int flags, struct file **opened)
{
    struct pipe *pipe = shared_map_find(&open_fifos, node->device, node->inode);
    long error = 0;

    if ((flags & O_ACCMODE) == O_ACCMODE)
        return -EINVAL;
    if ((flags & (O_ACCMODE | O_NONBLOCK)) == (O_WRONLY | O_NONBLOCK) && !(pipe && pipe->readers))
        return -ENXIO;
    if (!pipe) {
        pipe = pipe_new();
        shared_map_set(&open_fifos, node->device, node->inode, pipe);
    }

    struct file *file = open_end(pipe, flags, node, node);
    if (pipe->readers == 0)
        error = wait_for_open(pipe, &pipe->reader_opens, "a reader to open a FIFO");
    else if (pipe->writers == 0 && !(flags & O_NONBLOCK))
        error = wait_for_open(pipe, &pipe->writer_opens, "a writer to open a FIFO");
    if (error)
        file_release(file);
    else
        *opened = file;
    return error;
}

bool file_is_pipe(const struct file *file)
{
    return file->ops == &pipe_ops;
}

struct file *pipe_node(const struct file *file)
{
    return file_is_pipe(file) ? end_of(file)->node : NULL;
}

bool pipe_is_same(const struct file *one, const struct file *other)
{
    return pipe_of(one) == pipe_of(other);
}
