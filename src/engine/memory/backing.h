/* What lies behind mappings that more than one mapping or process can see: a file, or shared
 * anonymous memory. A backing lasts for the run, so its address identifies it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/memory/shared_map.h"

/* A file to map. */
struct map_source {
    int host_fd;            /* -1 for /dev/zero, which maps as anonymous memory */
    const char *path;       /* as the guest sees it */
    uint64_t device, inode; /* as the guest sees them */
    bool may_write;         /* set by the caller: through the mapping, now or later */
    bool is_writable;       /* likewise: now */
    bool is_real;           /* changes reach the disk */
};

struct backing {
    char *path; /* as the guest sees it; null for anonymous memory */
    char *host_path;
    uint64_t device, inode;
    int64_t size, changed_ns; /* on the host, to notice a change from outside */
    uint64_t version;         /* rises whenever the contents may have changed */
    bool mapped_writable;     /* some process has been able to change it through memory */
    bool holds_code;
    bool is_real;
    uint64_t last_move; /* or 0; each process maps `moved_fd` in place of the old file */
    int moved_fd;
    bool *watched; /* by page: some process has translated code from it */
    size_t watched_count;
};

/* `settle` returns once no other process is running, for those that might see a change. */
void backings_init(void (*settle)(void));

/* Ahead of a change to the contents, or to the way that they are watched. */
void backing_prepare_change(void);
void backing_file_will_change(uint64_t device, uint64_t inode);

struct backing *backing_for_file(const struct map_source *source);
struct backing *backing_for_anonymous(void);

/* These take the numbers that the guest sees. The first must follow every call that changes a
 * file's contents, since they may be translated code. */
void backing_file_changed(uint64_t device, uint64_t inode);
void backing_file_renamed(uint64_t device, uint64_t inode, const char *from, const char *to);

/* The file's data now lies in another file on the host. */
void backing_file_moved(uint64_t device, uint64_t inode, const char *host_path);

/* Whether any process has ever mapped the file. */
bool backing_is_mapped(uint64_t device, uint64_t inode);
