/* /dev. */
#include <errno.h>
#include <string.h>
#include <sys/sysmacros.h>

#include "engine/fs/streams.h"
#include "engine/fs/synthetic/tables.h"
#include "engine/machine/entropy.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/probes/probes.h"
#include "engine/tty/pty.h"

enum {
    MEMORY_MAJOR = 1,
    TERMINAL_MAJOR = 5,
};

static long read_nothing(struct file *file, struct transfer *transfer)
{
    (void)file, (void)transfer;
    return 0;
}

static long read_filled(struct transfer *transfer, void (*fill)(void *buffer, size_t size))
{
    size_t start = transfer->done;
    void *address;
    long size;

    while ((size = transfer_window(transfer, true, &address)) > 0) {
        char page[PAGE_BYTES];

        size = MIN((size_t)size, sizeof page);
        fill(page, size);
        if ((size = transfer_put(transfer, page, size)) < 0)
            break;
    }
    return transfer->done > start ? (long)(transfer->done - start) : size;
}

static long read_zeros(struct file *file, struct transfer *transfer)
{
    (void)file;
    return read_filled(transfer, explicit_bzero);
}

static long read_random(struct file *file, struct transfer *transfer)
{
    (void)file;
    return read_filled(transfer, entropy_fill);
}

/* Output that is thrown away is output all the same: where it goes must not end a run. */
static long write_away(struct file *file, struct transfer *transfer)
{
    (void)file;
    scheduler_note_progress();
    transfer->done = transfer->size;
    return transfer->size;
}

static long write_to_full(struct file *file, struct transfer *transfer)
{
    (void)file, (void)transfer;
    return -ENOSPC;
}

static long map_zeros(struct file *file, struct map_source *source)
{
    (void)file;
    *source = (struct map_source){.host_fd = -1};
    return 0;
}

static const struct file_ops null_ops = {.read = read_nothing, .write = write_away};
static const struct file_ops zero_ops = {.read = read_zeros, .write = write_away, .map = map_zeros};
static const struct file_ops full_ops = {.read = read_zeros, .write = write_to_full};
static const struct file_ops random_ops = {.read = read_random, .write = write_away};

static long open_controlling(const struct subject *subject, int flags, struct file **opened)
{
    long error = pty_open_controlling(flags, opened);

    (void)subject;
    if (error == -ENXIO && current->process->session_id == MODEL_PARENT_PID)
        return streams_open_terminal(flags, opened);
    return error;
}

static long open_console(const struct subject *subject, int flags, struct file **opened)
{
    (void)subject;
    return streams_open_terminal(flags, opened);
}

static long stat_console(const struct subject *subject, struct stat *status)
{
    (void)subject;
    status->st_uid = current->process->credentials.uid;
    return streams_have_terminal() ? 0 : -ENOENT;
}

static long open_master(const struct subject *subject, int flags, struct file **opened)
{
    (void)subject;
    return pty_open_master(flags, opened);
}

static long open_slave(const struct subject *subject, int flags, struct file **opened)
{
    return pty_open_slave(subject->number, flags, opened);
}

static long stat_slave(const struct subject *subject, struct stat *status)
{
    return pty_stat(subject->number, status);
}

static long store_mark(const struct subject *subject, const char *text)
{
    (void)subject;
    probes_mark_benchmark(strcmp(text, "start") == 0);
    return 0;
}

static long stat_mark(const struct subject *subject, struct stat *status)
{
    (void)subject, (void)status;
    return settings->probes.has_mark_file ? 0 : -ENOENT;
}

static bool select_terminal(struct subject *subject, int number)
{
    subject->number = number;
    return number < PTY_LIMIT;
}

static void each_terminal(const struct subject *subject, void (*offer)(int, void *), void *context)
{
    (void)subject;
    synthetic_offer_below(PTY_LIMIT, offer, context);
}

static const struct numbering terminal_numbering = {select_terminal, each_terminal};

#define DEVICE(name_, major_, minor_, ...)                                                         \
    {                                                                                              \
        .name = (name_), .mode = S_IFCHR | 0666, .major = (major_), .minor = (minor_), __VA_ARGS__ \
    }

static const struct synthetic_entry terminal_entries[] = {
    {"", S_IFCHR | 0620, &terminal_numbering, .open = open_slave, .stat = stat_slave},
    DEVICE("ptmx", TERMINAL_MAJOR, 2, .open = open_master),
    {0},
};

const struct synthetic_entry dev_entries[] = {
    DEVICE("console", TERMINAL_MAJOR, 1, .open = open_console, .stat = stat_console),
    LINK("fd", "/proc/self/fd"),
    DEVICE("full", MEMORY_MAJOR, 7, .ops = &full_ops),
    DEVICE("null", MEMORY_MAJOR, 3, .ops = &null_ops),
    DEVICE("ptmx", TERMINAL_MAJOR, 2, .open = open_master),
    DIRECTORY_OF("pts", terminal_entries),
    DEVICE("random", MEMORY_MAJOR, 8, .ops = &random_ops),
    EMPTY_DIRECTORY("shm"), /* only for the listing: it is the host's */
    LINK("stderr", "/proc/self/fd/2"),
    LINK("stdin", "/proc/self/fd/0"),
    LINK("stdout", "/proc/self/fd/1"),
    {MARK_FILE_NAME, S_IFREG | 0666, .store = store_mark, .stat = stat_mark},
    DEVICE("tty", TERMINAL_MAJOR, 0, .open = open_controlling),
    DEVICE("urandom", MEMORY_MAJOR, 9, .ops = &random_ops),
    DEVICE("zero", MEMORY_MAJOR, 5, .ops = &zero_ops),
    ABSENT("log"),
    ABSENT("hugepages"),
    ABSENT("hwrng"),
    ABSENT("mqueue"),
    {0},
};

const char *synthetic_device_path(dev_t device)
{
    static const char *const paths[] = {
        [3] = "/dev/null",   [5] = "/dev/zero",    [7] = "/dev/full",
        [8] = "/dev/random", [9] = "/dev/urandom",
    };

    return major(device) == MEMORY_MAJOR && minor(device) < COUNT_OF(paths) ? paths[minor(device)]
                                                                            : NULL;
}
