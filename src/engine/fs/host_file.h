/* An open regular file or directory, real or private. The host keeps its contents and position;
 * every answer that a file system is free to choose (holes, cloning, direct I/O) is the same on
 * all.
 *
 * A private file's descriptor leads to the host's own file, read-only, until the file is first
 * changed. Then all its descriptors are moved to the private copy. */
#pragma once

#include <fcntl.h>

#include "engine/fs/listing.h"
#include "engine/fs/node.h"

/* The kernel's O_LARGEFILE, which it sets on whatever is opened by name. The C library's is 0. */
#define OPEN_LARGE_FILE 0100000

struct host_file {
    struct file file;
    int host_fd; /* -1 for what the layer holds in memory alone, such as a new directory */
    struct node *node;
    struct list_node in_node, in_run;
    bool has_no_name; /* a memfd, or from O_TMPFILE: its path is only a label */
    bool is_quiet;    /* its opening and closing are no events */
    struct listing listing;
};

/* Takes over `host_fd`. */
struct host_file *host_file_create(int host_fd, struct node *node, mode_t mode, int flags,
                                   const char *path);

/* Null for a file of another kind. */
struct host_file *host_file_of(const struct file *file);

/* What F_GETFL shows of the flags of an `open`. */
int host_file_status_flags(int open_flags);

/* These keep the paths of open files right. `other` has moved the opposite way, unless it is null.
 */
void host_file_note_removed(struct node *node, const char *path);
void host_file_note_moved(struct node *node, const char *from, struct node *other, const char *to);

/* Gives a new private file its empty data. Returns a host descriptor to read and write that. */
int host_file_start_contents(struct node *node);

/* Before the file is changed: makes the private copy if there is none yet. */
void host_file_prepare_change(struct host_file *host, bool keeps_data);

/* Moves a node's descriptors and mappings to the host's file at `path`. */
void host_file_move_all(struct node *node, const char *path);

/* The host's status of the file, with the run's changes. */
long host_file_status(const struct host_file *host, struct stat *status);

/* For O_TRUNC. */
void host_file_empty(struct host_file *host);
long host_file_sync(const struct host_file *host, bool data_only);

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

/* For host_file.c: the lists by which renames and copies find open files. The node is held. */
void host_file_register(struct host_file *host, struct node *node);
void host_file_forget(struct host_file *host);
