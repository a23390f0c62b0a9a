#include "engine/fs/node.h"

#include "base/fingerprint.h"
#include "engine/fs/path.h"
#include "engine/fs/portable.h"
#include "engine/fs/temporary.h"
#include "engine/io/digest.h"
#include "engine/io/file.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"

/* Hashed numbers lie above those of the counter, and have one length in decimal. */
#define HASHED_INODE_BASE (1ULL << 31)

static RUN_SHARED struct shared_map nodes;          /* by the host's device and inode */
static RUN_SHARED struct shared_map hashed_numbers; /* those in use */

struct timespec node_time_now(void)
{
    int64_t now_ns = clock_realtime_ns();

    return (struct timespec){now_ns / NS_PER_SECOND, now_ns % NS_PER_SECOND};
}

struct timespec node_time_settled(void)
{
    return (struct timespec){.tv_sec = MAX(settings->epoch_s - MODEL_SETTLED_AGE_S, 0)};
}

static uint64_t number_for_name(const char *directory, size_t length, const char *name)
{
    uint64_t hash = fingerprint_add(fingerprint_add(0, directory, length), name, strlen(name));

    return HASHED_INODE_BASE + hash % HASHED_INODE_BASE;
}

static void number_by_path(struct node *node, const char *path)
{
    const char *name = path_last_name(path);

    node->inode = number_for_name(path, name > path ? name - path - 1 : 0, name);
    while (shared_map_find(&hashed_numbers, node->inode, 0))
        node->inode++;
    shared_map_set(&hashed_numbers, node->inode, 0, &hashed_numbers);
}

static struct node *add(const struct stat *host)
{
    struct node *node = shared_alloc(sizeof *node);

    node->references = 1;
    node->host_device = host->st_dev;
    node->host_inode = host->st_ino;
    shared_map_set(&nodes, host->st_dev, host->st_ino, node);
    return node;
}

static bool has_accidental_time(const char *path)
{
    if (!path)
        return settings->portable;
    return portable_is_alias(path) || temporary_is_root(path) || strcmp(path, "/") == 0;
}

struct node *node_get(const struct stat *host, const char *path)
{
    struct node *node = shared_map_find(&nodes, host->st_dev, host->st_ino);

    if (node)
        return node;
    node = add(host);
    if (path)
        number_by_path(node, path);
    else
        node->inode = file_new_inode();
    node->modified = has_accidental_time(path) ? node_time_settled() : host->st_mtim;
    node->accessed = node->changed = node->modified;
    return node;
}

struct node *node_get_changed(const struct stat *host, const char *path)
{
    struct stat shown = *host;

    shown.st_mtim = node_time_now();
    struct node *node = node_get(&shown, path);

    node_contents_changed(node);
    return node;
}

struct node *node_create(const struct stat *host)
{
    struct node *node = shared_map_find(&nodes, host->st_dev, host->st_ino);

    if (!node)
        node = add(host);
    node->inode = file_new_inode();
    node->accessed = node->modified = node->changed = node_time_now();
    node->is_in_digest = true;
    return node;
}

void node_forget(struct node *node)
{
    if (shared_map_find(&nodes, node->host_device, node->host_inode) != node)
        return;
    shared_map_set(&nodes, node->host_device, node->host_inode, NULL);
    node_release(node);
}

struct node *node_hold(struct node *node)
{
    node->references++;
    return node;
}

void node_release(struct node *node)
{
    if (--node->references == 0)
        shared_free(node);
}

uint64_t node_listed_inode(uint64_t host_device, uint64_t host_inode, const char *directory,
                           const char *name)
{
    const struct node *node = shared_map_find(&nodes, host_device, host_inode);

    if (node)
        return node->inode;
    return number_for_name(directory, directory[1] ? strlen(directory) : 0, name);
}

void node_describe(const struct node *node, const struct stat *host, struct stat *shown)
{
    bool is_directory = S_ISDIR(host->st_mode);
    off_t size = is_directory ? MODEL_BLOCK_BYTES : host->st_size;
    uint64_t stored = S_ISLNK(host->st_mode) ? 0 : ALIGN_UP((uint64_t)size, MODEL_BLOCK_BYTES);

    *shown = (struct stat){
        .st_dev = MODEL_DISK_DEVICE,
        .st_ino = node->inode,
        /* File systems count a directory's links differently; programs take 1 for "unknown". */
        .st_nlink = is_directory ? MIN(host->st_nlink, 1) : host->st_nlink,
        .st_mode = host->st_mode,
        .st_uid = host->st_uid,
        .st_gid = host->st_gid,
        .st_rdev = host->st_rdev,
        .st_size = size,
        .st_blksize = MODEL_BLOCK_BYTES,
        .st_blocks = stored / S_BLKSIZE,
        .st_atim = node->accessed,
        .st_mtim = node->modified,
        .st_ctim = node->changed,
    };
    if (UNLIKELY(digest_is_on))
        digest_note_status(shown);
}

void node_contents_changed(struct node *node)
{
    node->modified = node->changed = node_time_now();
}

void node_status_changed(struct node *node)
{
    node->changed = node_time_now();
}
