/* An open file description, of any kind. It lives in shared memory; each kind embeds it in its own
 * struct. Operations return a count, 0 or a negative errno, and may block unless they say not. */
#pragma once

#include <sys/stat.h>
#include <sys/uio.h>

#include "engine/memory/backing.h"
#include "engine/memory/guest.h"
#include "engine/sched/wait.h"

/* The memory side of one read or write: the guest's buffers, or the engine's (for sendfile). */
struct transfer {
    const struct iovec *parts;
    size_t part_count;
    bool in_engine;
    size_t size, done;       /* `size` is the sum of the parts */
    int64_t offset;          /* for pread and pwrite; -1 for the file's position */
    bool nonblocking;        /* O_NONBLOCK, or the call's own flag */
    size_t part, part_start; /* where `done` was last found; zero at first */
};

/* Copy up to `size` bytes into, or out of, what is left of the transfer, and advance it. They
 * return how many, or -EFAULT with the transfer unchanged. */
long transfer_put(struct transfer *transfer, const void *from, size_t size);
long transfer_get(struct transfer *transfer, void *to, size_t size);

/* For handing memory straight to a host call: finds the next run of usable bytes, without
 * advancing. Returns its size, 0 at the end, or -EFAULT. */
long transfer_window(struct transfer *transfer, bool to_be_written, void **address);

/* The same, for a read that may fall short. */
long transfer_window_to_fill(struct transfer *transfer, void **address);

/* A transfer for the file's position that blocks, on the engine's own memory. */
void transfer_from_engine(struct transfer *transfer, struct iovec *part, void *buffer, size_t size);

/* Fill in a transfer for the file's position that blocks. `parts` is the caller's storage: one
 * part, or IOV_MAX. The second returns 0, -EINVAL or -EFAULT. */
void transfer_from_buffer(struct transfer *transfer, struct iovec *part, guest_addr buffer,
                          size_t size);
long transfer_from_vector(struct transfer *transfer, struct iovec *parts, guest_addr vector,
                          uint64_t count);

/* Linux's MAX_RW_COUNT: a longer transfer is cut short. */
#define TRANSFER_LIMIT_BYTES 0x7ffff000UL

struct file;

/* A null operation gives Linux's answer for a file that lacks it. */
struct file_ops {
    const char *name; /* "pipe", "socket", "[eventfd]": makes the /proc/PID/fd link */
    long (*read)(struct file *file, struct transfer *transfer);
    long (*write)(struct file *file, struct transfer *transfer);
    uint32_t (*poll)(struct file *file); /* the POLL* bits now true; never blocks */
    long (*ioctl)(struct file *file, uint32_t request, guest_addr argument);
    long (*fcntl)(struct file *file, int command, uint64_t argument); /* this kind's own commands */
    long (*seek)(struct file *file, int64_t offset, int whence);      /* null: no pread either */
    long (*stat)(struct file *file, struct stat *status); /* null: from `mode` and `inode` */
    long (*map)(struct file *file, struct map_source *source);
    struct file *(*reopen)(struct file *file, int flags); /* through /proc/PID/fd; null if not */
    int (*open_on_host)(struct file *file);               /* a new description, for locks; or -1 */
    void (*destroy)(struct file *file); /* after the last release; frees it; never blocks */
};

struct file {
    const struct file_ops *ops;
    int references;
    int flags;                /* access mode and status flags, as F_GETFL gives them */
    mode_t mode;              /* type and permissions */
    uint64_t device, inode;   /* as the guest sees them */
    char *path;               /* as the guest sees it, if it was opened by name */
    struct wait_queue *queue; /* woken when `poll` may have changed; `own_queue` unless shared */
    struct wait_queue own_queue;
    struct wait_queue closing; /* woken at the last release: for epoll, locks and SIGIO */
    struct file_owner *owner;  /* F_SETOWN */
};

/* Starts with one reference, and a new inode number. */
void file_init(struct file *file, const struct file_ops *ops, int flags, mode_t mode);
struct file *file_hold(struct file *file);
void file_release(struct file *file);

/* A new inode number, for what several open files share, such as a pipe. */
uint64_t file_new_inode(void);

/* Once, after the inherited files are numbered: how many they are must not move the rest. */
void file_restart_inodes(void);

/* As `fstat` and `lseek` would: the size is `st_size`, the position `file_seek(f, 0, SEEK_CUR)`. */
long file_stat(struct file *file, struct stat *status);
long file_seek(struct file *file, int64_t offset, int whence);

/* What a null `stat` operation gives. */
void file_default_stat(const struct file *file, struct stat *status);

/* A file without a `poll` operation is always ready to read and write. */
uint32_t file_poll(struct file *file);

bool file_is_readable(const struct file *file);
bool file_is_writable(const struct file *file);
