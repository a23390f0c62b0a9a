#include "engine/fs/node.h"

#include <time.h>

#include "base/fingerprint.h"
#include "engine/fs/layer/contents.h"
#include "engine/fs/path.h"
#include "engine/fs/portable.h"
#include "engine/fs/temporary.h"
#include "engine/io/digest.h"
#include "engine/io/file.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/sched/clock.h"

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

static void register_node(struct node *node, const struct stat *host)
{
    node->host_device = host->st_dev;
    node->host_inode = host->st_ino;
    shared_map_set(&nodes, host->st_dev, host->st_ino, node_hold(node));
}

static struct node *add(const struct stat *host)
{
    struct node *node = shared_alloc(sizeof *node);

    node->mode = host->st_mode;
    register_node(node, host);
    return node;
}

struct node *node_find(const struct stat *host)
{
    return shared_map_find(&nodes, host->st_dev, host->st_ino);
}

/* A file's own time is never one: by it, make and Python tell whether a source was edited. */
static bool has_accidental_time(const struct stat *host, const char *path)
{
    if (!path)
        return settings->portable;
    return S_ISDIR(host->st_mode) &&
           (portable_is_alias(path) || temporary_is_root(path) || strcmp(path, "/") == 0);
}

struct node *node_get(const struct stat *host, const char *path)
{
    struct node *node = node_find(host);

    if (node)
        return node;
    node = add(host);
    if (path)
        number_by_path(node, path);
    else
        node->inode = file_new_inode();
    node->modified = has_accidental_time(host, path) ? node_time_settled() : host->st_mtim;
    node->accessed = node->changed = node->modified;
    return node;
}

static struct node *start_new(struct node *node)
{
    node->inode = file_new_inode();
    node->accessed = node->modified = node->changed = node_time_now();
    node->is_in_digest = true;
    return node;
}

struct node *node_create(const struct stat *host)
{
    struct node *node = node_find(host) ?: add(host);

    node->is_real = true;
    return start_new(node);
}

struct node *node_create_private(const struct stat *status)
{
    struct node node = {
        .references = 1,
        .has_own_rights = true,
        .mode = status->st_mode,
        .uid = status->st_uid,
        .gid = status->st_gid,
        .device = status->st_rdev,
        .has_own_attributes = true,
    };

    return start_new(shared_copy(&node, sizeof node));
}

static void free_private_parts(struct node *node)
{
    if (node->contents)
        contents_destroy(node->contents);
    node->contents = NULL;
    LIST_FOR_EACH(struct node_attribute, attribute, &node->attributes, in_node) {
        list_remove(&attribute->in_node);
        shared_free(attribute);
    }
    shared_free(node->link_text);
    shared_free(node->host_path);
    node->link_text = node->host_path = NULL;
}

void node_become_real(struct node *node, const struct stat *host)
{
    struct node *stale = node_find(host);

    if (stale)
        node_forget(stale);
    node_forget(node_hold(node));
    register_node(node, host);
    node_release(node);
    free_private_parts(node);
    node->is_real = true;
    node->has_own_rights = node->has_own_attributes = false;
    node->added_links = 0;
}

void node_drop_if_unused(struct node *node)
{
    if (node->is_removed && list_is_empty(&node->open_files))
        free_private_parts(node);
}

void node_overlay(const struct node *node, struct stat *status)
{
    if (node->has_own_rights) {
        status->st_mode = node->mode;
        status->st_uid = node->uid;
        status->st_gid = node->gid;
    }
    if (!node->host_inode)
        status->st_rdev = node->device;
    if (node->link_text)
        status->st_size = (off_t)strlen(node->link_text);
    status->st_nlink = node->is_removed ? 0 : status->st_nlink + node->added_links;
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
    if (--node->references > 0)
        return;
    free_private_parts(node);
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

/* A time that comes from a made-up date is stored as the real present. */
struct timespec node_time_to_store(struct timespec wanted)
{
    bool is_virtual =
        wanted.tv_sec > time(NULL) || wanted.tv_sec == node_time_settled().tv_sec ||
        (wanted.tv_sec >= settings->epoch_s && wanted.tv_sec <= node_time_now().tv_sec);

    if (wanted.tv_nsec != UTIME_OMIT && is_virtual && !settings->has_real_date)
        wanted.tv_nsec = UTIME_NOW;
    return wanted;
}
