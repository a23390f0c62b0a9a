/* What the guest sees of a real file, beyond its contents, size, owner and permissions.
 *
 * A node is made when the run first meets a file, and lasts as long as the file. A file from before
 * the run is numbered by a hash of the path by which it was met, and a new one by a counter, so
 * neither the host's numbers nor what else lies in a directory can show. The host's mtime is read
 * once; from then on times come from the virtual clock and from `utimensat`. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

struct node {
    int references;
    uint64_t inode;
    uint64_t host_device, host_inode;
    struct timespec accessed, modified, changed;
    bool is_in_digest; /* all its contents are: the run made it, or has mapped it */
};

/* `path` is the guest's, or null for a file whose name should not matter. */
struct node *node_get(const struct stat *host, const char *path);

/* The same, just after a change to the contents, when the host's mtime is the real present. */
struct node *node_get_changed(const struct stat *host, const char *path);

/* For a file that the run has just made. The host may have reused a number. */
struct node *node_create(const struct stat *host);

/* For a file that has lost its last name, and whose number the host may give to another. */
void node_forget(struct node *node);

struct node *node_hold(struct node *node);
void node_release(struct node *node);

/* A directory entry's inode number. It makes no node. */
uint64_t node_listed_inode(uint64_t host_device, uint64_t host_inode, const char *directory,
                           const char *name);

void node_describe(const struct node *node, const struct stat *host, struct stat *shown);

/* After a change to the contents, and to anything else. */
void node_contents_changed(struct node *node);
void node_status_changed(struct node *node);

struct timespec node_time_now(void);

/* The one time of files whose real time is an accident. */
struct timespec node_time_settled(void);
