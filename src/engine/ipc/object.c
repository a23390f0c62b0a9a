#include "engine/ipc/object.h"

#include <errno.h>
#include <limits.h>

/* An id is an index and a sequence number, as in Linux, so that a stale id finds nothing. */
enum {
    INDEX_COUNT = 32768
};

int64_t ipc_now_s(void)
{
    return clock_realtime_ns() / NS_PER_SECOND;
}

static bool is_owner(const struct ipc_perm *permissions)
{
    uid_t user = current->process->credentials.euid;

    return user == permissions->uid || user == permissions->cuid;
}

bool ipc_permits(const struct ipc_perm *permissions, int access)
{
    int granted = permissions->mode;

    if (is_owner(permissions))
        granted >>= 6;
    else if (credentials_in_group(permissions->gid) || credentials_in_group(permissions->cgid))
        granted >>= 3;
    return !(access & ~granted & S_IRWXO);
}

static long check_access(const struct ipc_object *object, int access)
{
    if (!object)
        return -EINVAL;
    return ipc_permits(&object->permissions, access) || credentials_capable(CAP_IPC_OWNER)
               ? 0
               : -EACCES;
}

long ipc_find_by_key(struct ipc_table *table, key_t key, int flags, size_t limit,
                     struct ipc_object **object)
{
    *object = key == IPC_PRIVATE ? NULL : shared_map_find(&table->by_key, key, 0);
    if (*object && (flags & IPC_CREAT) && (flags & IPC_EXCL))
        return -EEXIST;
    if (*object)
        return check_access(*object, flags >> 6 | flags >> 3 | flags);
    if (key != IPC_PRIVATE && !(flags & IPC_CREAT))
        return -ENOENT;
    return table->by_index.count < limit ? 0 : -ENOSPC;
}

void ipc_add(struct ipc_table *table, struct ipc_object *object, key_t key, int flags)
{
    const struct credentials *creator = &current->process->credentials;
    struct ipc_perm *permissions = &object->permissions;

    do {
        object->id = table->next_id;
        table->next_id = table->next_id < INT_MAX ? table->next_id + 1 : 0;
    } while (shared_map_find(&table->by_index, object->id % INDEX_COUNT, 0));
    permissions->__key = key;
    permissions->__seq = object->id / INDEX_COUNT;
    permissions->uid = permissions->cuid = creator->euid;
    permissions->gid = permissions->cgid = creator->egid;
    permissions->mode = flags & ACCESSPERMS;
    object->changed_s = ipc_now_s();
    shared_map_set(&table->by_index, object->id % INDEX_COUNT, 0, object);
    if (key != IPC_PRIVATE)
        shared_map_set(&table->by_key, key, 0, object);
}

long ipc_find_by_index(const struct ipc_table *table, int index, int access,
                       struct ipc_object **object)
{
    *object = shared_map_find(&table->by_index, index % INDEX_COUNT, 0);
    return check_access(*object, access);
}

long ipc_find(const struct ipc_table *table, int id, int access, struct ipc_object **object)
{
    long error = ipc_find_by_index(table, id, access, object);

    return *object && (*object)->id != id ? -EINVAL : error;
}

long ipc_find_owned(const struct ipc_table *table, int id, struct ipc_object **object)
{
    long error = ipc_find(table, id, 0, object);

    if (error)
        return error;
    return is_owner(&(*object)->permissions) || credentials_capable(CAP_SYS_ADMIN) ? 0 : -EPERM;
}

long ipc_set_permissions(struct ipc_object *object, const struct ipc_perm *wanted)
{
    struct ipc_perm *permissions = &object->permissions;

    if (wanted->uid == (uid_t)-1 || wanted->gid == (gid_t)-1)
        return -EINVAL;
    permissions->uid = wanted->uid;
    permissions->gid = wanted->gid;
    permissions->mode = (permissions->mode & ~ACCESSPERMS) | (wanted->mode & ACCESSPERMS);
    object->changed_s = ipc_now_s();
    return 0;
}

void ipc_forget_key(struct ipc_table *table, struct ipc_object *object)
{
    if (object->permissions.__key != IPC_PRIVATE)
        shared_map_set(&table->by_key, object->permissions.__key, 0, NULL);
    object->permissions.__key = IPC_PRIVATE;
}

void ipc_remove(struct ipc_table *table, struct ipc_object *object)
{
    ipc_forget_key(table, object);
    shared_map_set(&table->by_index, object->id % INDEX_COUNT, 0, NULL);
}

int ipc_highest_index(const struct ipc_table *table)
{
    int index = MIN(table->next_id, INDEX_COUNT - 1);

    while (index > 0 && !shared_map_find(&table->by_index, index, 0))
        index--;
    return index;
}
