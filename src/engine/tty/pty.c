#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sysmacros.h>

#include "engine/io/channel.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"
#include "engine/tty/pty_private.h"

enum {
    MASTER_MAJOR = 5,
    MASTER_MINOR = 2,
    SLAVE_MAJOR = 136,
    TERMINAL_GROUP = 5,
    CHUNK_BYTES = 1024
};

static const struct file_ops master_ops, slave_ops;
static RUN_SHARED struct pty *ptys[PTY_LIMIT];

static struct pty *pty_of(struct file *file)
{
    return pty_end_of(file)->pty;
}

static bool takes_input(const struct pty *pty)
{
    return pty->discipline.input.bytes + pty->discipline.input.count < TERMINAL_BUFFER_BYTES;
}

static bool takes_output(const struct pty *pty)
{
    return !pty->discipline.stopped && pty->discipline.output.bytes < TERMINAL_BUFFER_BYTES;
}

static uint32_t master_events(const struct pty *pty)
{
    return (pty->discipline.output.bytes ? EVENTS_READ : 0) |
           (takes_input(pty) ? EVENTS_WRITE : 0) | (pty->slave_closed ? POLLHUP : 0);
}

static uint32_t slave_events(const struct pty *pty)
{
    const struct line_discipline *discipline = &pty->discipline;
    const cc_t *keys = discipline->modes.c_cc;
    bool has_input =
        discipline_is_canonical(discipline)
            ? discipline->input.count > 0
            : discipline->input.bytes >= (keys[VMIN] && !keys[VTIME] ? keys[VMIN] : 1U);

    if (pty->master_closed)
        return EVENTS_READ | EVENTS_WRITE | POLLERR | POLLHUP;
    return (has_input ? EVENTS_READ : 0) | (takes_output(pty) ? EVENTS_WRITE : 0);
}

void pty_wake(struct pty *pty)
{
    uint32_t for_slave = slave_events(pty) | (pty->discipline.input.count ? POLLIN : 0);

    if (master_events(pty))
        wait_wake_all(&pty->master_queue, master_events(pty));
    if (for_slave)
        wait_wake_all(&pty->slave_queue, for_slave);
}

static long pty_wait(struct file *file, const struct transfer *transfer, uint32_t event,
                     int64_t deadline_ns)
{
    if (transfer->nonblocking)
        return -EAGAIN;
    return channel_wait(file->queue, event | POLLHUP, deadline_ns,
                        event == POLLIN ? "data in a pseudo-terminal"
                                        : "room in a pseudo-terminal");
}

static long master_read(struct file *file, struct transfer *transfer)
{
    struct pty *pty = pty_of(file);
    struct packet_queue *output = &pty->discipline.output;

    while (output->bytes == 0 && transfer->size > 0) {
        long error = pty->slave_closed ? -EIO : pty_wait(file, transfer, POLLIN, NO_DEADLINE);
        if (error)
            return error;
    }
    long count = packets_peek(output, 0, transfer, TERMINAL_LINE_BYTES - 1);
    if (count > 0) {
        packets_discard(output, count);
        wait_wake(&pty->slave_queue, EVENTS_WRITE);
    }
    return count;
}

static long master_write(struct file *file, struct transfer *transfer)
{
    struct pty *pty = pty_of(file);
    size_t start = transfer->done;
    unsigned char chunk[CHUNK_BYTES] = {0};
    long result = 0;

    while (result >= 0 && transfer->done < transfer->size) {
        result = takes_input(pty) ? transfer_get(transfer, chunk, sizeof chunk)
                                  : pty_wait(file, transfer, POLLOUT, NO_DEADLINE);
        for (long i = 0; i < result; i++)
            pty_signal_foreground(pty, discipline_type(&pty->discipline, chunk[i]));
        if (result > 0)
            pty_wake(pty);
    }
    return count_or_error(transfer->done - start, result);
}

/* Outside canonical mode, VMIN is how many bytes to wait for, and VTIME how many tenths of a
 * second: from the latest byte, or from the start if VMIN is 0. */
static long slave_read(struct file *file, struct transfer *transfer)
{
    struct pty *pty = pty_of(file);
    struct line_discipline *discipline = &pty->discipline;
    const cc_t *keys = discipline->modes.c_cc;
    long result = pty_check_foreground(pty, SIGTTIN);
    size_t total = 0;

    while (result == 0 && !pty->master_closed && transfer->done < transfer->size) {
        bool has_line = discipline_is_canonical(discipline) && discipline->input.count > 0;
        int64_t deadline_ns = NO_DEADLINE;

        if ((result = discipline_read(discipline, transfer)) < 0)
            break;
        total += result;
        if (result > 0 || has_line)
            wait_wake(&pty->master_queue, EVENTS_WRITE);
        if (has_line || transfer->done == transfer->size)
            break;
        if (!discipline_is_canonical(discipline)) {
            if (total >= keys[VMIN] && (total > 0 || !keys[VTIME]))
                break;
            if (keys[VTIME] && (total > 0 || !keys[VMIN]))
                deadline_ns = clock_deadline_after(keys[VTIME] * 100 * NS_PER_MS);
        }
        result = pty_wait(file, transfer, POLLIN, deadline_ns);
        if (result == 0 && pty->master_closed)
            result = -EIO;
    }
    return count_or_error(total, result == -ETIMEDOUT ? 0 : result);
}

static long slave_write(struct file *file, struct transfer *transfer)
{
    struct pty *pty = pty_of(file);
    size_t start = transfer->done;
    char chunk[CHUNK_BYTES];
    long result = pty->discipline.modes.c_lflag & TOSTOP ? pty_check_foreground(pty, SIGTTOU) : 0;

    while (result >= 0 && transfer->done < transfer->size) {
        if (pty->master_closed) {
            result = -EIO;
        } else if (!takes_output(pty)) {
            result = pty_wait(file, transfer, POLLOUT, NO_DEADLINE);
        } else if ((result = transfer_get(transfer, chunk, sizeof chunk)) > 0) {
            discipline_print(&pty->discipline, chunk, result);
            wait_wake(&pty->master_queue, EVENTS_READ);
        }
    }
    return count_or_error(transfer->done - start, result);
}

static uint32_t end_poll(struct file *file)
{
    return (pty_end_of(file)->is_master ? master_events : slave_events)(pty_of(file));
}

static long end_stat(struct file *file, struct stat *status)
{
    *status = pty_of(file)->status;
    if (pty_end_of(file)->is_master) {
        file_default_stat(file, status);
        status->st_rdev = makedev(MASTER_MAJOR, MASTER_MINOR);
    }
    return 0;
}

static void end_destroy(struct file *file)
{
    struct pty *pty = pty_of(file);

    if (pty_end_of(file)->is_master) {
        pty->master_closed = true;
        pty_hang_up(pty);
        pty_wake(pty);
    } else if (--pty->slave_count == 0) {
        pty->slave_closed = true;
        pty_wake(pty);
    }
    if (pty->master_closed && pty->slave_count == 0) {
        ptys[pty->index] = NULL;
        packets_clear(&pty->discipline.input);
        packets_clear(&pty->discipline.output);
        shared_free(pty);
    }
    shared_free(pty_end_of(file));
}

static struct file *slave_reopen(struct file *file, int flags)
{
    struct file *opened;

    return pty_open_slave(pty_of(file)->index, flags, &opened) ? NULL : opened;
}

static const struct file_ops master_ops = {
    .name = "ptmx",
    .read = master_read,
    .write = master_write,
    .poll = end_poll,
    .ioctl = pty_ioctl,
    .stat = end_stat,
    .destroy = end_destroy,
};

static const struct file_ops slave_ops = {
    .name = "pts",
    .read = slave_read,
    .write = slave_write,
    .poll = end_poll,
    .ioctl = pty_ioctl,
    .stat = end_stat,
    .reopen = slave_reopen,
    .destroy = end_destroy,
};

static struct file *open_end(struct pty *pty, bool is_master, int flags, const char *path)
{
    struct pty_end *end = shared_alloc(sizeof *end);

    file_init(&end->file, is_master ? &master_ops : &slave_ops,
              flags & (O_ACCMODE | O_NONBLOCK | O_APPEND), S_IFCHR | (is_master ? 0666 : 0620));
    end->file.queue = is_master ? &pty->master_queue : &pty->slave_queue;
    end->file.path = shared_strdup(path);
    end->pty = pty;
    end->is_master = is_master;
    return &end->file;
}

long pty_open_master(int flags, struct file **opened)
{
    unsigned index = 0;

    while (ptys[index])
        if (++index == PTY_LIMIT)
            return -ENOSPC;

    struct pty *pty = ptys[index] = shared_alloc(sizeof *pty);
    pty->index = index;
    pty->locked = true;
    pty->discipline.modes = terminal_default_modes;
    *opened = open_end(pty, true, flags, "/dev/ptmx");
    file_default_stat(*opened, &pty->status);
    pty->status.st_ino = file_new_inode();
    pty->status.st_mode = S_IFCHR | 0620;
    pty->status.st_gid = TERMINAL_GROUP;
    pty->status.st_rdev = makedev(SLAVE_MAJOR, index);
    return 0;
}

long pty_stat(unsigned index, struct stat *status)
{
    if (index >= PTY_LIMIT || !ptys[index] || ptys[index]->master_closed)
        return -ENOENT;
    *status = ptys[index]->status;
    return 0;
}

long pty_open_slave(unsigned index, int flags, struct file **opened)
{
    struct stat status;
    char path[32];
    long error = pty_stat(index, &status);

    if (error || ptys[index]->locked)
        return error ? error : -EIO;
    snprintf(path, sizeof path, "/dev/pts/%u", index);
    *opened = open_end(ptys[index], false, flags, path);
    (*opened)->inode = status.st_ino;
    ptys[index]->slave_count++;
    ptys[index]->slave_closed = false;
    if (!(flags & O_NOCTTY) && file_is_readable(*opened))
        pty_take_control(ptys[index]);
    return 0;
}

long pty_open_controlling(int flags, struct file **opened)
{
    const struct pty *pty = pty_of_session(current->process->session_id);

    return pty ? pty_open_slave(pty->index, flags, opened) : -ENXIO;
}
