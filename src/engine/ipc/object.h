/* What System V segments, semaphore sets and message queues have in common: keys, ids, owners.
 * They are private to the run, which starts with none and leaves none behind. */
#pragma once

#include <sys/ipc.h>
#include <sys/stat.h>

#include "engine/memory/shared_map.h"
#include "engine/task/process.h"

enum {
    IPC_MAY_READ = S_IROTH,
    IPC_MAY_WRITE = S_IWOTH,
    IPC_MAY_EXECUTE = S_IXOTH,
};

/* The first member of each kind's own struct. */
struct ipc_object {
    int id;
    struct ipc_perm permissions;
    int64_t changed_s;
};

struct ipc_table {
    struct shared_map by_key, by_index;
    int next_id;
};

/* The first half of a `get` call. Returns 0 with the object, or with null if one is to be made. */
long ipc_find_by_key(struct ipc_table *table, key_t key, int flags, size_t limit,
                     struct ipc_object **object);
void ipc_add(struct ipc_table *table, struct ipc_object *object, key_t key, int flags);

/* These return 0, -EINVAL or -EACCES. */
long ipc_find(const struct ipc_table *table, int id, int access, struct ipc_object **object);
long ipc_find_by_index(const struct ipc_table *table, int index, int access,
                       struct ipc_object **object);

/* For IPC_SET and IPC_RMID: returns 0, -EINVAL or -EPERM. */
long ipc_find_owned(const struct ipc_table *table, int id, struct ipc_object **object);
long ipc_set_permissions(struct ipc_object *object, const struct ipc_perm *wanted);

void ipc_forget_key(struct ipc_table *table, struct ipc_object *object);
void ipc_remove(struct ipc_table *table, struct ipc_object *object);
int ipc_highest_index(const struct ipc_table *table);
int64_t ipc_now_s(void);

/* Whether the current process has the IPC_MAY_ bits of `access`, leaving capabilities aside. */
bool ipc_permits(const struct ipc_perm *permissions, int access);
