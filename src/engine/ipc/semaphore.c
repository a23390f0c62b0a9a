/* Whoever changes a set also carries out the operations of those who waited for that, oldest first:
 * otherwise a waiter would miss a value that lasts only until it runs. */
#include "engine/ipc/semaphore.h"

#include <errno.h>
#include <string.h>

#include "engine/machine/model.h"
#include "engine/memory/shared.h"

struct semaphore_undo {
    struct list_node in_process, in_set;
    struct semaphore_set *set;
    int adjustments[];
};

struct request {
    struct list_node in_set; /* in no list once it has a result */
    struct thread *thread;
    struct semaphore_undo *undo;
    long result;
    const struct sembuf *blocker;
    size_t count;
    struct sembuf operations[];
};

RUN_SHARED struct ipc_table semaphore_table;

long semaphore_get(key_t key, int count, int flags)
{
    struct ipc_object *object;

    if (count < 0 || count > MODEL_SEMAPHORES_PER_SET)
        return -EINVAL;
    long error = ipc_find_by_key(&semaphore_table, key, flags, MODEL_SEMAPHORE_SETS, &object);

    if (error)
        return error;
    if (object)
        return count > ((struct semaphore_set *)object)->count ? -EINVAL : object->id;
    if (count == 0)
        return -EINVAL;
    struct semaphore_set *set = shared_alloc(sizeof *set + count * sizeof(struct semaphore));

    set->count = count;
    ipc_add(&semaphore_table, &set->object, key, flags);
    return set->object.id;
}

static struct semaphore_undo *undo_of_current(struct semaphore_set *set)
{
    struct list *undos = &current->process->semaphore_undos;

    LIST_FOR_EACH(struct semaphore_undo, undo, undos, in_process)
        if (undo->set == set)
            return undo;
    struct semaphore_undo *undo = shared_alloc(sizeof *undo + set->count * sizeof(int));

    undo->set = set;
    list_append(undos, &undo->in_process);
    list_append(&set->undos, &undo->in_set);
    return undo;
}

static void free_undo(struct semaphore_undo *undo)
{
    list_remove(&undo->in_process);
    list_remove(&undo->in_set);
    shared_free(undo);
}

static void step(struct semaphore_set *set, struct semaphore_undo *undo,
                 const struct sembuf *operation, int direction)
{
    set->semaphores[operation->sem_num].value += direction * operation->sem_op;
    if (operation->sem_flg & SEM_UNDO)
        undo->adjustments[operation->sem_num] -= direction * operation->sem_op;
}

static long check_step(const struct semaphore_set *set, const struct semaphore_undo *undo,
                       const struct sembuf *operation)
{
    int value = set->semaphores[operation->sem_num].value + operation->sem_op;

    if (value < 0 || (operation->sem_op == 0 && value != 0))
        return -EAGAIN;
    if (operation->sem_flg & SEM_UNDO) {
        int adjustment = undo->adjustments[operation->sem_num] - operation->sem_op;

        if (adjustment < INT16_MIN || adjustment > INT16_MAX)
            return -ERANGE;
    }
    return value > SEMAPHORE_MAX_VALUE ? -ERANGE : 0;
}

/* All operations or none. Returns false if the request has to wait. */
static bool attempt(struct semaphore_set *set, struct request *request)
{
    for (size_t done = 0; done < request->count; done++) {
        request->blocker = &request->operations[done];
        request->result = check_step(set, request->undo, request->blocker);
        if (request->result) {
            while (done > 0)
                step(set, request->undo, &request->operations[--done], -1);
            return request->result != -EAGAIN || (request->blocker->sem_flg & IPC_NOWAIT);
        }
        step(set, request->undo, request->blocker, 1);
    }
    for (size_t i = 0; i < request->count; i++)
        set->semaphores[request->operations[i].sem_num].last_pid = request->thread->process->pid;
    set->operated_s = ipc_now_s();
    return true;
}

static void finish(struct request *request)
{
    list_remove(&request->in_set);
    scheduler_wake(request->thread);
}

static void serve_waiters(struct semaphore_set *set)
{
    for (bool changed = true; changed;) {
        changed = false;
        LIST_FOR_EACH(struct request, request, &set->waiters, in_set) {
            if (attempt(set, request)) {
                finish(request);
                changed = true;
            }
        }
    }
}

static void wait_for_turn(struct semaphore_set *set, struct request *request, int64_t deadline_ns)
{
    list_append(&set->waiters, &request->in_set);
    long error = wait_block(deadline_ns, "a System V semaphore");

    if (request->in_set.list)
        request->result = error == -ETIMEDOUT ? -EAGAIN : -EINTR;
    list_remove(&request->in_set);
}

long semaphore_operate(int id, const struct sembuf *operations, size_t count, int64_t deadline_ns)
{
    int access = IPC_MAY_READ, highest = 0;
    bool undoes = false;
    struct ipc_object *object;

    for (size_t i = 0; i < count; i++) {
        highest = MAX(highest, operations[i].sem_num);
        undoes = undoes || (operations[i].sem_flg & SEM_UNDO);
        access = operations[i].sem_op ? IPC_MAY_WRITE : access;
    }
    long result = ipc_find(&semaphore_table, id, access, &object);
    struct semaphore_set *set = (struct semaphore_set *)object;

    if (result || highest >= set->count)
        return result ? result : -EFBIG;
    struct request *request = shared_alloc(sizeof *request + count * sizeof *operations);

    request->thread = current;
    request->undo = undoes ? undo_of_current(set) : NULL;
    request->count = count;
    memcpy(request->operations, operations, count * sizeof *operations);
    if (attempt(set, request))
        serve_waiters(set);
    else
        wait_for_turn(set, request, deadline_ns);
    result = request->result;
    shared_free(request);
    return result;
}

long semaphore_set_values(struct semaphore_set *set, int first, int count, const uint16_t *values)
{
    for (int i = 0; i < count; i++)
        if (values[i] > SEMAPHORE_MAX_VALUE)
            return -ERANGE;
    for (int i = 0; i < count; i++)
        set->semaphores[first + i] = (struct semaphore){values[i], current->process->pid};
    LIST_FOR_EACH(struct semaphore_undo, undo, &set->undos, in_set)
        memset(&undo->adjustments[first], 0, count * sizeof(int));
    set->object.changed_s = ipc_now_s();
    serve_waiters(set);
    return 0;
}

int semaphore_count_waiters(const struct semaphore_set *set, int number, bool for_zero)
{
    int count = 0;

    LIST_FOR_EACH(struct request, request, &set->waiters, in_set)
        count += request->blocker->sem_num == number && (request->blocker->sem_op == 0) == for_zero;
    return count;
}

void semaphore_remove(struct semaphore_set *set)
{
    LIST_FOR_EACH(struct request, request, &set->waiters, in_set) {
        request->result = -EIDRM;
        finish(request);
    }
    LIST_FOR_EACH(struct semaphore_undo, undo, &set->undos, in_set)
        free_undo(undo);
    ipc_remove(&semaphore_table, &set->object);
    shared_free(set);
}

void semaphore_undo_all(struct process *process)
{
    LIST_FOR_EACH(struct semaphore_undo, undo, &process->semaphore_undos, in_process) {
        struct semaphore_set *set = undo->set;

        for (int i = 0; i < set->count; i++) {
            int value = MAX(set->semaphores[i].value + undo->adjustments[i], 0);

            if (undo->adjustments[i])
                set->semaphores[i] =
                    (struct semaphore){MIN(value, SEMAPHORE_MAX_VALUE), process->pid};
        }
        free_undo(undo);
        serve_waiters(set);
    }
}
