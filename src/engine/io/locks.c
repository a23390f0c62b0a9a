/* Every lock is a range with an owner. A POSIX lock's owner is a descriptor table, and any other's
 * an open file. flock's locks cover whole files and stand in a table apart, as in Linux. */
#include "engine/io/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/io/host_locks.h"
#include "engine/memory/shared.h"
#include "engine/task/process.h"

#define WHOLE_FILE_END INT64_MAX

enum {
    NO_PID = -1,
    DEADLOCK_SEARCH_LIMIT = 10
};

struct lock {
    struct list_node node;
    const void *owner;
    int type;
    int pid;             /* NO_PID unless it is a POSIX lock */
    int64_t first, last; /* inclusive */
};

struct locked_file {
    struct shared_map *table;
    uint64_t device, inode;
    int host_fd;
    struct list locks; /* in order of `first` */
    struct list waiters;
};

struct lock_waiter {
    struct list_node node;
    struct lock wanted;
    struct locked_file *locked;
    struct wait_queue queue;
};

/* Ends an open file's own locks when it closes. */
struct lock_cleaner {
    struct watcher closing;
    struct file *file;
};

static RUN_SHARED struct shared_map range_table, flock_table, cleaners, waiters_by_owner;

static struct locked_file *find_locked(struct shared_map *table, const struct file *file)
{
    return table->count ? shared_map_find(table, file->device, file->inode) : NULL;
}

static struct locked_file *find_or_add_locked(struct shared_map *table, struct file *file)
{
    struct locked_file *locked = find_locked(table, file);

    if (!locked) {
        locked = shared_alloc(sizeof *locked);
        *locked = (struct locked_file){.table = table, file->device, file->inode};
        locked->host_fd = file->ops->open_on_host ? file->ops->open_on_host(file) : -1;
        shared_map_set(table, file->device, file->inode, locked);
    }
    return locked;
}

static const struct lock *find_conflict(const struct locked_file *locked, const struct lock *wanted)
{
    if (!locked || wanted->type == F_UNLCK)
        return NULL;
    LIST_FOR_EACH(struct lock, lock, &locked->locks, node)
        if (lock->owner != wanted->owner && lock->first <= wanted->last &&
            wanted->first <= lock->last && (lock->type == F_WRLCK || wanted->type == F_WRLCK))
            return lock;
    return NULL;
}

/* Follows every change: wakes those who may now succeed, and forgets a file with no locks. */
static void settle(struct locked_file *locked)
{
    LIST_FOR_EACH(struct lock_waiter, waiter, &locked->waiters, node) {
        if (find_conflict(locked, &waiter->wanted))
            continue;
        wait_wake(&waiter->queue, 0);
        /* The rest would only wait again; this one settles in its turn, whatever befalls it. */
        if (waiter->wanted.type == F_WRLCK && waiter->wanted.first == 0 &&
            waiter->wanted.last == WHOLE_FILE_END)
            break;
    }
    if (list_is_empty(&locked->locks) && list_is_empty(&locked->waiters)) {
        shared_map_set(locked->table, locked->device, locked->inode, NULL);
        if (locked->host_fd >= 0)
            close(locked->host_fd);
        shared_free(locked);
    }
}

static void insert(struct locked_file *locked, struct lock lock)
{
    struct list_node *next = locked->locks.first;
    struct lock *added = shared_copy(&lock, sizeof lock);

    while (next && LIST_ITEM(next, struct lock, node)->first <= lock.first)
        next = next->next;
    list_insert(&locked->locks, next, &added->node);
}

static bool lock_on_host(const struct locked_file *locked, const struct lock *wanted)
{
    if (locked->table == &flock_table)
        return host_lock_whole(locked->host_fd, wanted->type);
    return host_lock_range(locked->host_fd, wanted->type, wanted->first, wanted->last);
}

/* Of the range, gives up what no lock of the run still covers. */
static void unlock_on_host(const struct locked_file *locked, struct lock range)
{
    LIST_FOR_EACH(struct lock, lock, &locked->locks, node) {
        if (lock->first > range.last)
            break;
        if (lock->first > range.first)
            host_lock_range(locked->host_fd, F_UNLCK, range.first, lock->first - 1);
        if (lock->last >= range.last)
            return;
        range.first = MAX(range.first, lock->last + 1);
    }
    lock_on_host(locked, &range);
}

/* The owner's locks of the same type that touch the range merge into it; its others give way. */
static void apply(struct locked_file *locked, struct lock wanted)
{
    struct lock merged = wanted, tail = {0};

    LIST_FOR_EACH(struct lock, lock, &locked->locks, node) {
        if (lock->owner != wanted.owner || lock->last < wanted.first - 1 ||
            lock->first - 1 > wanted.last)
            continue;
        if (lock->type == wanted.type) {
            merged.first = MIN(merged.first, lock->first);
            merged.last = MAX(merged.last, lock->last);
        } else {
            if (lock->last > wanted.last) {
                tail = *lock;
                tail.first = wanted.last + 1;
            }
            if (lock->first < wanted.first) {
                lock->last = wanted.first - 1;
                continue;
            }
        }
        list_remove(&lock->node);
        shared_free(lock);
    }
    if (tail.owner)
        insert(locked, tail);
    if (wanted.type != F_UNLCK)
        insert(locked, merged);
    else
        unlock_on_host(locked, wanted);
}

static void unlock_all(struct shared_map *table, const struct file *file, const void *owner)
{
    struct locked_file *locked = find_locked(table, file);

    if (locked) {
        apply(locked, (struct lock){.owner = owner, .type = F_UNLCK, .last = WHOLE_FILE_END});
        settle(locked);
    }
}

static bool would_deadlock(const struct lock *wanted, const struct lock *obstacle)
{
    for (int step = 0; obstacle && step <= DEADLOCK_SEARCH_LIMIT; step++) {
        if (obstacle->owner == wanted->owner)
            return true;
        struct lock_waiter *waiter =
            shared_map_find(&waiters_by_owner, (uintptr_t)obstacle->owner, 0);
        obstacle = waiter ? find_conflict(waiter->locked, &waiter->wanted) : NULL;
    }
    return false;
}

static long wait_until_free(struct locked_file *locked, const struct lock *wanted)
{
    struct lock_waiter *waiter = shared_alloc(sizeof *waiter);
    bool is_posix = wanted->pid != NO_PID;
    uintptr_t key = (uintptr_t)wanted->owner;
    const struct lock *obstacle;
    long error = 0;

    waiter->wanted = *wanted;
    waiter->locked = locked;
    list_append(&locked->waiters, &waiter->node);
    if (is_posix)
        shared_map_set(&waiters_by_owner, key, 0, waiter);
    while (!error &&
           ((obstacle = find_conflict(locked, wanted)) || !lock_on_host(locked, wanted))) {
        if (!obstacle)
            error = host_lock_pause();
        else if (is_posix && would_deadlock(wanted, obstacle))
            error = -EDEADLK;
        else
            error = wait_on(&waiter->queue, NO_DEADLINE, "a file lock");
    }
    if (shared_map_find(&waiters_by_owner, key, 0) == waiter)
        shared_map_set(&waiters_by_owner, key, 0, NULL);
    list_remove(&waiter->node);
    shared_free(waiter);
    return error;
}

static bool file_closed(struct watcher *watcher, uint32_t events)
{
    struct lock_cleaner *cleaner = CONTAINER_OF(watcher, struct lock_cleaner, closing);

    (void)events;
    unlock_all(&range_table, cleaner->file, cleaner->file);
    unlock_all(&flock_table, cleaner->file, cleaner->file);
    shared_map_set(&cleaners, (uintptr_t)cleaner->file, 0, NULL);
    watcher_remove(watcher);
    shared_free(cleaner);
    return false;
}

static void unlock_at_close(struct file *file)
{
    if (shared_map_find(&cleaners, (uintptr_t)file, 0))
        return;

    struct lock_cleaner *cleaner = shared_alloc(sizeof *cleaner);
    *cleaner = (struct lock_cleaner){{.notify = file_closed}, file};
    watcher_add(&file->closing, &cleaner->closing);
    shared_map_set(&cleaners, (uintptr_t)file, 0, cleaner);
}

static long set_lock(struct shared_map *table, struct file *file, struct lock wanted, bool may_wait)
{
    struct locked_file *locked = find_or_add_locked(table, file);
    long error = 0;

    file_hold(file);
    if (wanted.type != F_UNLCK &&
        (find_conflict(locked, &wanted) || !lock_on_host(locked, &wanted)))
        error = may_wait ? wait_until_free(locked, &wanted) : -EAGAIN;
    /* Another thread closed the last descriptor meanwhile, so nothing would end a POSIX lock. */
    if (!error && file->references == 1 && wanted.owner != file)
        wanted.type = F_UNLCK;
    if (!error)
        apply(locked, wanted);
    if (!error && wanted.owner == file)
        unlock_at_close(file);
    settle(locked);
    file_release(file);
    return error;
}

static long find_origin(struct file *file, int whence)
{
    struct stat status;

    if (whence == SEEK_SET)
        return 0;
    if (whence == SEEK_CUR) {
        long position = file_seek(file, 0, SEEK_CUR);
        return MAX(position, 0);
    }
    if (whence != SEEK_END)
        return -EINVAL;
    long error = file_stat(file, &status);
    return error ? error : status.st_size;
}

static long decode_range(struct file *file, const struct flock *request, struct lock *lock)
{
    long origin = find_origin(file, request->l_whence);

    if (origin < 0)
        return origin;
    if (__builtin_add_overflow(origin, request->l_start, &lock->first))
        return -EOVERFLOW;
    if (lock->first < 0)
        return -EINVAL;
    lock->last = WHOLE_FILE_END;
    if (request->l_len > 0 && __builtin_add_overflow(lock->first, request->l_len - 1, &lock->last))
        return -EOVERFLOW;
    if (request->l_len < 0) {
        lock->last = lock->first - 1;
        lock->first += request->l_len;
    }
    lock->type = request->l_type;
    if (lock->first < 0 ||
        (lock->type != F_RDLCK && lock->type != F_WRLCK && lock->type != F_UNLCK))
        return -EINVAL;
    return 0;
}

static void describe_obstacle(struct file *file, struct lock wanted, struct flock *answer)
{
    struct locked_file *locked = find_or_add_locked(&range_table, file);
    const struct lock *lock = find_conflict(locked, &wanted);

    /* As for a holder in another namespace. */
    wanted.pid = 0;
    if (!lock && host_lock_find(locked->host_fd, &wanted.type, &wanted.first, &wanted.last))
        lock = &wanted;
    answer->l_type = lock ? lock->type : F_UNLCK;
    if (lock) {
        answer->l_whence = SEEK_SET;
        answer->l_start = lock->first;
        answer->l_len = lock->last == WHOLE_FILE_END ? 0 : lock->last - lock->first + 1;
        answer->l_pid = lock->pid;
    }
    settle(locked);
}

long locks_fcntl(struct file *file, int command, guest_addr argument)
{
    bool by_file = command == F_OFD_GETLK || command == F_OFD_SETLK || command == F_OFD_SETLKW;
    struct lock wanted = {
        .owner = by_file ? (void *)file : current->descriptors,
        .pid = by_file ? NO_PID : current->process->pid,
    };
    struct flock request;

    if (!guest_read(argument, &request, sizeof request))
        return -EFAULT;
    long error = decode_range(file, &request, &wanted);
    if (error)
        return error;
    if (by_file && request.l_pid != 0)
        return -EINVAL;
    if (command == F_GETLK || command == F_OFD_GETLK) {
        if (wanted.type == F_UNLCK)
            return -EINVAL;
        describe_obstacle(file, wanted, &request);
        return guest_copy_out(argument, &request, sizeof request);
    }
    if ((wanted.type == F_RDLCK && !file_is_readable(file)) ||
        (wanted.type == F_WRLCK && !file_is_writable(file)))
        return -EBADF;
    return set_lock(&range_table, file, wanted, command == F_SETLKW || command == F_OFD_SETLKW);
}

long locks_flock(struct file *file, int operation)
{
    int kind = operation & ~LOCK_NB;
    struct lock wanted = {
        .owner = file,
        .type = kind == LOCK_EX ? F_WRLCK : F_RDLCK,
        .pid = NO_PID,
        .last = WHOLE_FILE_END,
    };

    if (kind != LOCK_SH && kind != LOCK_EX && kind != LOCK_UN)
        return -EINVAL;
    /* Converting a lock drops the old one first, even if the new one is then refused. */
    unlock_all(&flock_table, file, file);
    return kind == LOCK_UN ? 0 : set_lock(&flock_table, file, wanted, !(operation & LOCK_NB));
}

void locks_descriptor_closed(const struct descriptor_table *table, struct file *file)
{
    if (!(file->flags & O_PATH))
        unlock_all(&range_table, file, table);
}
