/* System V semaphores. */
#pragma once

#include <sys/sem.h>

#include "engine/ipc/object.h"

enum {
    SEMAPHORE_MAX_VALUE = 32767
};

struct semaphore {
    int value, last_pid;
};

struct semaphore_set {
    struct ipc_object object;
    int64_t operated_s;
    struct list waiters, undos;
    int count;
    struct semaphore semaphores[];
};

extern struct ipc_table semaphore_table;

/* These are semget and semtimedop. */
long semaphore_get(key_t key, int count, int flags);
long semaphore_operate(int id, const struct sembuf *operations, size_t count, int64_t deadline_ns);

/* Returns 0 or -ERANGE. */
long semaphore_set_values(struct semaphore_set *set, int first, int count, const uint16_t *values);

/* How many threads wait for the semaphore to reach zero, or else to rise. */
int semaphore_count_waiters(const struct semaphore_set *set, int number, bool for_zero);
void semaphore_remove(struct semaphore_set *set);
void semaphore_undo_all(struct process *process);
