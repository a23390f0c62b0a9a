/* System V shared memory, semaphores and message queues. On x86-64, libc's structs are Linux's. */
#include <errno.h>
#include <stdlib.h>
#include <sys/msg.h>
#include <sys/shm.h>

#include "base/alloc.h"
#include "engine/ipc/message.h"
#include "engine/ipc/semaphore.h"
#include "engine/ipc/shared_memory.h"
#include "engine/linux/handlers.h"
#include "engine/linux/time_values.h"
#include "engine/machine/model.h"

/* How the three kinds differ in the commands that they share. */
struct kind {
    struct ipc_table *table;
    int stat_by_index, stat_any, usage; /* their numbers for these commands */
    long (*write_status)(const struct ipc_object *object, guest_addr address);
    long (*write_limits)(bool usage, guest_addr address);
    void (*remove)(struct ipc_object *object);
    size_t status_bytes;
};

static long control(const struct kind *kind, int id, int command, guest_addr address)
{
    struct ipc_object *object;
    struct ipc_perm permissions;
    long error;

    if (id < 0)
        return -EINVAL;
    if (command == IPC_INFO || command == kind->usage)
        return kind->write_limits(command == kind->usage, address) ? -EFAULT
                                                                   : ipc_highest_index(kind->table);
    if (command == kind->stat_by_index || command == kind->stat_any) {
        error = ipc_find_by_index(kind->table, id, command == kind->stat_any ? 0 : IPC_MAY_READ,
                                  &object);
        return error || (error = kind->write_status(object, address)) ? error : object->id;
    }
    switch (command) {
    case IPC_STAT:
        error = ipc_find(kind->table, id, IPC_MAY_READ, &object);
        return error ? error : kind->write_status(object, address);
    case IPC_SET:
        if (guest_readable_bytes(address, kind->status_bytes) < kind->status_bytes ||
            !guest_read(address, &permissions, sizeof permissions))
            return -EFAULT;
        error = ipc_find_owned(kind->table, id, &object);
        return error ? error : ipc_set_permissions(object, &permissions);
    case IPC_RMID:
        error = ipc_find_owned(kind->table, id, &object);
        if (!error)
            kind->remove(object);
        return error;
    default:
        return -EINVAL;
    }
}

long sys_shmget(key_t key, size_t size, int flags)
{
    return shared_memory_get(key, size, flags);
}

long sys_shmat(int id, guest_addr address, int flags)
{
    return shared_memory_attach(id, address, flags);
}

long sys_shmdt(guest_addr address)
{
    return shared_memory_detach(address);
}

static long write_segment_status(const struct ipc_object *object, guest_addr address)
{
    const struct shared_segment *segment = (const struct shared_segment *)object;
    static struct shmid_ds status; /* static, so that its padding is zero */

    status.shm_perm = object->permissions;
    status.shm_segsz = segment->size;
    status.shm_atime = segment->attached_s;
    status.shm_dtime = segment->detached_s;
    status.shm_ctime = object->changed_s;
    status.shm_cpid = segment->creator_pid;
    status.shm_lpid = segment->last_pid;
    status.shm_nattch = segment->attachments;
    return guest_copy_out(address, &status, sizeof status);
}

static long write_segment_limits(bool usage, guest_addr address)
{
    static const struct shminfo limits = {
        .shmmax = INT64_MAX,
        .shmmin = 1,
        .shmmni = MODEL_SHM_SEGMENTS,
        .shmseg = MODEL_SHM_SEGMENTS,
        .shmall = INT64_MAX / PAGE_BYTES,
    };
    static struct shm_info used;

    used.used_ids = shared_memory_table.by_index.count;
    return usage ? guest_copy_out(address, &used, sizeof used)
                 : guest_copy_out(address, &limits, sizeof limits);
}

static void remove_segment(struct ipc_object *object)
{
    shared_memory_remove((struct shared_segment *)object);
}

long sys_shmctl(int id, int command, guest_addr address)
{
    static const struct kind segments = {&shared_memory_table, SHM_STAT,
                                         SHM_STAT_ANY,         SHM_INFO,
                                         write_segment_status, write_segment_limits,
                                         remove_segment,       sizeof(struct shmid_ds)};
    struct ipc_object *object;

    if (command != SHM_LOCK && command != SHM_UNLOCK)
        return control(&segments, id, command, address);
    long error = ipc_find_owned(&shared_memory_table, id, &object);

    if (!error)
        object->permissions.mode =
            (object->permissions.mode & ~SHM_LOCKED) | (command == SHM_LOCK ? SHM_LOCKED : 0);
    return error;
}

long sys_semget(key_t key, int count, int flags)
{
    return semaphore_get(key, count, flags);
}

long sys_semtimedop(int id, guest_addr address, uint32_t count, guest_addr timeout)
{
    struct sembuf operations[MODEL_SEMAPHORE_OPERATIONS];
    int64_t deadline_ns;

    if (count == 0 || count > COUNT_OF(operations))
        return count ? -E2BIG : -EINVAL;
    long error = guest_copy_in(address, operations, count * sizeof *operations);

    if (error || (error = time_relative_deadline(timeout, &deadline_ns)))
        return error;
    return semaphore_operate(id, operations, count, deadline_ns);
}

long sys_semop(int id, guest_addr address, uint32_t count)
{
    return sys_semtimedop(id, address, count, 0);
}

static long write_set_status(const struct ipc_object *object, guest_addr address)
{
    const struct semaphore_set *set = (const struct semaphore_set *)object;
    const struct semid_ds status = {
        .sem_perm = object->permissions,
        .sem_otime = set->operated_s,
        .sem_ctime = object->changed_s,
        .sem_nsems = set->count,
    };

    return guest_copy_out(address, &status, sizeof status);
}

static long write_set_limits(bool usage, guest_addr address)
{
    const struct seminfo limits = {
        .semmni = MODEL_SEMAPHORE_SETS,
        .semmns = MODEL_SEMAPHORE_SETS * MODEL_SEMAPHORES_PER_SET,
        .semmsl = MODEL_SEMAPHORES_PER_SET,
        .semopm = MODEL_SEMAPHORE_OPERATIONS,
        .semvmx = SEMAPHORE_MAX_VALUE,
        .semusz = usage ? semaphore_table.by_index.count : 0,
    };

    return guest_copy_out(address, &limits, sizeof limits);
}

static void remove_set(struct ipc_object *object)
{
    semaphore_remove((struct semaphore_set *)object);
}

static long control_all_semaphores(struct semaphore_set *set, int command, guest_addr address)
{
    uint16_t *values = xcalloc(set->count, sizeof *values);
    size_t size = set->count * sizeof *values;
    long error;

    if (command == SETALL) {
        error = guest_read(address, values, size) ? semaphore_set_values(set, 0, set->count, values)
                                                  : -EFAULT;
    } else {
        for (int i = 0; i < set->count; i++)
            values[i] = set->semaphores[i].value;
        error = guest_copy_out(address, values, size);
    }
    free(values);
    return error;
}

static long control_semaphore(struct semaphore_set *set, int number, int command, uint32_t value)
{
    if (number < 0 || number >= set->count)
        return -EINVAL;
    switch (command) {
    case GETPID:
        return set->semaphores[number].last_pid;
    case GETVAL:
        return set->semaphores[number].value;
    case SETVAL:
        return semaphore_set_values(set, number, 1, &(uint16_t){MIN(value, UINT16_MAX)});
    default:
        return semaphore_count_waiters(set, number, command == GETZCNT);
    }
}

long sys_semctl(int id, int number, int command, uint64_t argument)
{
    static const struct kind sets = {
        &semaphore_table, SEM_STAT,         SEM_STAT_ANY, SEM_INFO,
        write_set_status, write_set_limits, remove_set,   sizeof(struct semid_ds)};
    bool writes = command == SETVAL || command == SETALL;
    struct ipc_object *object;

    if (command < GETPID || command > SETALL)
        return control(&sets, id, command, argument);
    long error = ipc_find(&semaphore_table, id, writes ? IPC_MAY_WRITE : IPC_MAY_READ, &object);

    if (error)
        return error;
    if (command == GETALL || command == SETALL)
        return control_all_semaphores((struct semaphore_set *)object, command, argument);
    return control_semaphore((struct semaphore_set *)object, number, command, argument);
}

long sys_msgget(key_t key, int flags)
{
    return message_get(key, flags);
}

long sys_msgsnd(int id, guest_addr buffer, size_t size, int flags)
{
    return message_send(id, buffer, size, flags);
}

long sys_msgrcv(int id, guest_addr buffer, size_t capacity, long type, int flags)
{
    return message_receive(id, buffer, capacity, type, flags);
}

static long write_queue_status(const struct ipc_object *object, guest_addr address)
{
    const struct message_queue *queue = (const struct message_queue *)object;
    const struct msqid_ds status = {
        .msg_perm = object->permissions,
        .msg_stime = queue->sent_s,
        .msg_rtime = queue->received_s,
        .msg_ctime = object->changed_s,
        .__msg_cbytes = queue->used_bytes,
        .msg_qnum = queue->count,
        .msg_qbytes = queue->capacity_bytes,
        .msg_lspid = queue->sender_pid,
        .msg_lrpid = queue->receiver_pid,
    };

    return guest_copy_out(address, &status, sizeof status);
}

static long write_queue_limits(bool usage, guest_addr address)
{
    static struct msginfo limits = {
        .msgmax = MODEL_MESSAGE_BYTES,
        .msgmnb = MODEL_MESSAGE_QUEUE_BYTES,
        .msgmni = MODEL_MESSAGE_QUEUES,
    };

    limits.msgpool = usage ? message_table.by_index.count : 0;
    return guest_copy_out(address, &limits, sizeof limits);
}

static void remove_queue(struct ipc_object *object)
{
    message_remove((struct message_queue *)object);
}

long sys_msgctl(int id, int command, guest_addr address)
{
    static const struct kind queues = {
        &message_table,     MSG_STAT,           MSG_STAT_ANY, MSG_INFO,
        write_queue_status, write_queue_limits, remove_queue, sizeof(struct msqid_ds)};
    struct ipc_object *object;
    struct msqid_ds wanted;

    if (command != IPC_SET)
        return control(&queues, id, command, address);
    long error = guest_read(address, &wanted, sizeof wanted)
                     ? ipc_find_owned(&message_table, id, &object)
                     : -EFAULT;

    if (!error && wanted.msg_qbytes > MODEL_MESSAGE_QUEUE_BYTES &&
        !credentials_capable(CAP_SYS_RESOURCE))
        return -EPERM;
    if (error || (error = ipc_set_permissions(object, &wanted.msg_perm)))
        return error;
    struct message_queue *queue = (struct message_queue *)object;

    queue->capacity_bytes = wanted.msg_qbytes;
    wait_wake_all(&queue->senders, 0);
    return 0;
}
