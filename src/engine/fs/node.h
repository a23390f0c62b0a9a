/* What the run knows of a file, whatever its names.
 *
 * A node is made when the run first meets a file, and lasts as long as the file. A file from before
 * the run is numbered by a hash of the path by which it was met, and a new one by a counter, so
 * neither the host's numbers nor what else lies in a directory can show. The host's mtime is read
 * once; from then on times come from the virtual clock and from `utimensat`.
 *
 * Unless a node is real, the host's file is never changed. The node holds each change instead, and
 * a file that the run makes is nothing but its node. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/list.h"

struct node {
    int references;
    uint64_t inode;
    uint64_t host_device, host_inode; /* 0 if the host has no such file */
    struct timespec accessed, modified, changed;
    bool is_in_digest; /* all its contents are: the run made it, or has mapped it */
    bool is_real;
    int64_t origin;         /* the host's offset of the guest's first byte: see streams.h */
    struct list open_files; /* of `struct host_file` */

    char *host_path;     /* of the host's file, once a name in the layer leads to it */
    bool has_own_rights; /* the next three count, and not the host's */
    mode_t mode;         /* its type always does */
    uid_t uid;
    gid_t gid;
    nlink_t host_links; /* as of the private copy */
    int added_links;    /* to the host's count */
    bool is_removed;    /* it has no name left */
    bool may_get_name;  /* even so: it comes from O_TMPFILE */
    dev_t device;
    char *link_text;
    struct contents *contents; /* null while the data is the host's */
    bool has_own_attributes;
    struct list attributes; /* of `struct node_attribute` */
    bool knows_default_rights;
    int default_rights; /* the permissions that a directory's default access list allows, or -1 */
};

/* An extended attribute. */
struct node_attribute {
    struct list_node in_node;
    size_t size;
    char *value; /* follows the name */
    char name[];
};

/* `path` is the guest's, or null for a file whose name should not matter. */
struct node *node_get(const struct stat *host, const char *path);

/* Null if the run has not met the file. */
struct node *node_find(const struct stat *host);

/* For a real file that the run has just made. The host may have reused a number. */
struct node *node_create(const struct stat *host);

/* For a private one, with the type, rights and device of `status`. The caller holds it. */
struct node *node_create_private(const struct stat *status);

/* For a private file that has been copied to the real file `host`. */
void node_become_real(struct node *node, const struct stat *host);

/* Frees a private file's data if it has no name and is not open. */
void node_drop_if_unused(struct node *node);

/* Applies the run's changes to the host's status of the file, or to zeroes. The size is left. */
void node_overlay(const struct node *node, struct stat *status);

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

/* What to store on disk for a time that the guest sets or sees. */
struct timespec node_time_to_store(struct timespec wanted);
