/* An open real file or directory. The host keeps its contents and position; every answer that a
 * file system is free to choose (holes, cloning, direct I/O) is the same on all. */
#pragma once

#include <fcntl.h>

#include "engine/fs/listing.h"
#include "engine/fs/node.h"

/* The kernel's O_LARGEFILE, which it sets on whatever is opened by name. The C library's is 0. */
#define OPEN_LARGE_FILE 0100000

struct host_file {
    struct file file;
    int host_fd;
    struct node *node;
    bool has_no_name;      /* a memfd, or from O_TMPFILE: its path is only a label */
    uint64_t path_version; /* of the names of the run, when `file.path` was last right */
    struct listing listing;
};

/* Takes over `host_fd`. */
struct host_file *host_file_create(int host_fd, struct node *node, mode_t mode, int flags,
                                   const char *path);

/* Null for a file of another kind. */
struct host_file *host_file_of(const struct file *file);

/* What F_GETFL shows of the flags of an `open`. */
int host_file_status_flags(int open_flags);

/* Must follow every rename or removal: the paths of open files are looked up again when needed. */
void host_file_names_changed(mode_t mode);

/* Must follow every change to the contents of a real file. */
void host_file_contents_changed(struct node *node);

/* Checks a new size against RLIMIT_FSIZE, and raises SIGXFSZ with the error. */
long host_file_check_size(uint64_t size);

long host_file_truncate(struct host_file *host, int64_t size);
long host_file_allocate(struct host_file *host, int mode, int64_t offset, int64_t size);
long host_file_set_append(struct host_file *host, bool append);

/* A directory's entries, for a read. */
long host_file_list(struct host_file *host, struct listing **listing);

long host_file_create_in_memory(const char *name, unsigned flags, struct file **created);

/* The answer to an ioctl that a file's kind does not know. Asking whether it is a terminal, or for
 * a file system's extras, is ordinary; anything else is a caveat. */
long host_file_unknown_ioctl(uint32_t request);
