/* /proc, /sys and /dev: a closed tree of tables, whose files are written from the virtual machine.
 * Nothing of the host's own three is shown, but for /dev/shm. */
#pragma once

#include <stdio.h>

#include "engine/fs/listing.h"
#include "engine/task/process.h"

/* What the numbered directories on the way to an entry stand for. */
struct subject {
    int pid, tid;
    int core;
    int number; /* the innermost: a descriptor, a cache or a terminal */
};

/* A family of entries whose names end in a number. */
struct numbering {
    /* Whether the entry exists. Notes what it stands for. */
    bool (*select)(struct subject *subject, int number);
    /* Calls `offer` with every number that a listing may show. */
    void (*each)(const struct subject *subject, void (*offer)(int number, void *context),
                 void *context);
};

struct synthetic_entry {
    const char *name; /* for a numbered one, what precedes the number; null ends a table */
    mode_t mode;      /* 0 for a name that the virtual machine is known not to have */
    const struct numbering *numbering;

    /* A file's contents, or a link's target. */
    const char *text;
    void (*print)(FILE *out, const struct subject *subject);
    long (*store)(const struct subject *subject, const char *text); /* null: writes do nothing */
    /* For a file that is not text: moves data at `offset`, and returns how much. */
    long (*transfer)(const struct subject *subject, struct transfer *transfer, uint64_t offset,
                     bool writes);

    /* A directory's entries, from up to two tables. In a complete one, a missing name is no caveat.
     */
    const struct synthetic_entry *children, *more_children;
    bool complete;

    /* A link that leads to an open file, or to none. */
    struct file *(*target)(const struct subject *subject);

    /* A device: either `open` gives a file of another kind, or `ops` serve this one. */
    unsigned major, minor;
    const struct file_ops *ops;
    long (*open)(const struct subject *subject, int flags, struct file **opened);
    long (*stat)(const struct subject *subject, struct stat *status);
};

/* An entry, found. */
struct synthetic {
    const struct synthetic_entry *entry;
    struct subject subject;
    uint64_t device, inode;
};

bool synthetic_covers(const char *path);

/* `path` is canonical. Gives -ENOENT, with a caveat where Linux would have had the file. */
long synthetic_find(const char *path, struct synthetic *found);

long synthetic_stat(const struct synthetic *found, struct stat *status);
long synthetic_access(const struct synthetic *found, int mode);

/* A link's text, into PATH_MAX bytes and with no NUL. Returns its length. */
long synthetic_read_link(const struct synthetic *found, char *target);

long synthetic_open(const struct synthetic *found, const char *path, int flags,
                    struct file **opened);

/* The entry behind a file that `synthetic_open` gave, or null. */
const struct synthetic *synthetic_of_file(const struct file *file);

/* A directory's entries, for a read. */
long synthetic_list(struct file *file, struct listing **listing);

/* The path in /dev of the character device with this number, or null. */
const char *synthetic_device_path(dev_t device);
