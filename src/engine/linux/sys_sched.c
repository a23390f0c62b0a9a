/* Affinity, which holds a thread to its cores; and policies and priorities, which are only kept and
 * reported. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "engine/linux/handlers.h"
#include "engine/linux/sized_struct.h"
#include "engine/linux/time_values.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/sched/cores.h"
#include "engine/sched/spin.h"
#include "engine/task/process.h"

enum {
    NICEST = 19,
    LEAST_NICE = -20,
    HIGHEST_PRIORITY = 99,
    FLAG_RESET_ON_FORK = 1,
    FLAG_KEEP_POLICY = 8,
    FLAG_KEEP_PARAMETERS = 16,
    KNOWN_FLAGS = 0x7f,
    IO_WHO_PROCESS = 1, /* then a group and a user, as from PRIO_PROCESS */
    IO_CLASS_SHIFT = 13,
    IO_CLASS_REALTIME = 1,
    IO_CLASS_IDLE = 3,
};

/* The first version of struct sched_attr. */
struct attributes {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime_ns, deadline_ns, period_ns;
};

long sys_sched_yield(void)
{
    spin_note_turn(0, 0);
    return 0;
}

static bool may_change(const struct thread *thread)
{
    const struct credentials *other = &thread->process->credentials;
    uid_t user = current->process->credentials.euid;

    return user == other->uid || user == other->euid || credentials_capable(CAP_SYS_NICE);
}

static long find_thread(int tid, struct thread **thread)
{
    *thread = thread_find_or_current(tid);
    if (tid < 0)
        return -EINVAL;
    return *thread ? 0 : process_is_outside(tid) ? -EPERM : -ESRCH;
}

static size_t affinity_bytes(void)
{
    return ALIGN_UP(settings->cores, 64) / 8;
}

long sys_sched_getaffinity(int tid, uint32_t size, guest_addr address)
{
    const struct thread *thread = thread_find_or_current(tid);

    if (size < affinity_bytes() || size % sizeof(uint64_t))
        return -EINVAL;
    if (!thread)
        return -ESRCH;
    return guest_write(address, thread->policy.affinity, affinity_bytes()) ? (long)affinity_bytes()
                                                                           : -EFAULT;
}

long sys_sched_setaffinity(int tid, uint32_t size, guest_addr address)
{
    struct thread *thread = thread_find_or_current(tid);
    uint64_t wanted[COUNT_OF(thread->policy.affinity)] = {0}, any = 0;

    if (!guest_read(address, wanted, MIN(size, affinity_bytes())))
        return -EFAULT;
    if (!thread || !may_change(thread))
        return thread ? -EPERM : -ESRCH;
    if (settings->cores % 64)
        wanted[settings->cores / 64] &= (1ULL << settings->cores % 64) - 1;
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        any |= wanted[i];
    if (!any)
        return -EINVAL;
    memcpy(thread->policy.affinity, wanted, sizeof wanted);
    cores_reconsider(thread);
    return 0;
}

long sys_sched_get_priority_max(int policy)
{
    if (policy == SCHED_FIFO || policy == SCHED_RR)
        return HIGHEST_PRIORITY;
    if (policy == SCHED_OTHER || policy == SCHED_BATCH || policy == SCHED_IDLE ||
        policy == SCHED_DEADLINE)
        return 0;
    return -EINVAL;
}

long sys_sched_get_priority_min(int policy)
{
    return MIN(sys_sched_get_priority_max(policy), 1);
}

static bool may_take_nice(const struct thread *thread, int nice)
{
    return nice >= thread->policy.nice || credentials_capable(CAP_SYS_NICE) ||
           (rlim_t)(NICEST + 1 - nice) <= thread->process->limits[RLIMIT_NICE].rlim_cur;
}

static long set_policy(struct thread *thread, int policy, int priority, bool reset_on_fork)
{
    long highest = sys_sched_get_priority_max(policy);

    if (highest < 0 || priority > highest || priority < MIN(highest, 1))
        return -EINVAL;
    if (!may_change(thread) || policy == SCHED_DEADLINE ||
        (priority > thread->policy.priority && !credentials_capable(CAP_SYS_NICE) &&
         (rlim_t)priority > thread->process->limits[RLIMIT_RTPRIO].rlim_cur))
        return -EPERM;
    thread->policy.policy = policy;
    thread->policy.priority = priority;
    thread->policy.reset_on_fork = reset_on_fork;
    return 0;
}

long sys_sched_getscheduler(int tid)
{
    struct thread *thread;
    long error = find_thread(tid, &thread);

    if (error)
        return error;
    return thread->policy.policy | (thread->policy.reset_on_fork ? SCHED_RESET_ON_FORK : 0);
}

long sys_sched_setscheduler(int tid, int policy, guest_addr parameters)
{
    struct thread *thread;
    int priority;
    long error = parameters && policy >= 0 ? find_thread(tid, &thread) : -EINVAL;

    if (error || (error = guest_copy_in(parameters, &priority, sizeof priority)))
        return error;
    return set_policy(thread, policy & ~SCHED_RESET_ON_FORK, priority,
                      policy & SCHED_RESET_ON_FORK);
}

long sys_sched_getparam(int tid, guest_addr parameters)
{
    struct thread *thread;
    long error = parameters ? find_thread(tid, &thread) : -EINVAL;

    return error ? error : guest_copy_out(parameters, &thread->policy.priority, sizeof(int));
}

long sys_sched_setparam(int tid, guest_addr parameters)
{
    long policy = sys_sched_getscheduler(tid);

    return policy < 0 ? policy : sys_sched_setscheduler(tid, policy, parameters);
}

long sys_sched_getattr(int tid, guest_addr address, uint32_t size, uint32_t flags)
{
    struct thread *thread;
    bool valid = address && !flags && size >= sizeof(struct attributes) && size <= PAGE_BYTES;
    long error = valid ? find_thread(tid, &thread) : -EINVAL;

    if (error)
        return error;
    const struct attributes attributes = {
        .size = sizeof attributes,
        .policy = thread->policy.policy,
        .flags = thread->policy.reset_on_fork ? FLAG_RESET_ON_FORK : 0,
        .nice = thread->policy.priority ? 0 : thread->policy.nice,
        .priority = thread->policy.priority,
    };

    return guest_copy_out(address, &attributes, sizeof attributes);
}

static int clamp_nice(int nice)
{
    return MAX(LEAST_NICE, MIN(nice, NICEST));
}

long sys_sched_setattr(int tid, guest_addr address, uint32_t flags)
{
    struct attributes wanted;
    struct thread *thread;
    long error = address && !flags ? find_thread(tid, &thread) : -EINVAL;

    if (error || (error = guest_copy_in(address, &wanted.size, sizeof wanted.size)) ||
        (error = sized_struct_copy_in(address, wanted.size ? wanted.size : sizeof wanted,
                                      sizeof wanted, &wanted, sizeof wanted)))
        return error;
    if (wanted.flags & FLAG_KEEP_POLICY) {
        wanted.policy = thread->policy.policy;
        wanted.flags = (wanted.flags & ~FLAG_RESET_ON_FORK) |
                       (thread->policy.reset_on_fork ? FLAG_RESET_ON_FORK : 0);
    }
    if (wanted.flags & FLAG_KEEP_PARAMETERS) {
        wanted.priority = thread->policy.priority;
        wanted.nice = thread->policy.nice;
    }

    int nice = wanted.priority ? thread->policy.nice : clamp_nice(wanted.nice);

    if (wanted.flags & ~KNOWN_FLAGS)
        return -EINVAL;
    if (!may_take_nice(thread, nice))
        return -EPERM;
    error = set_policy(thread, wanted.policy, wanted.priority, wanted.flags & FLAG_RESET_ON_FORK);
    if (!error)
        thread->policy.nice = nice;
    return error;
}

long sys_sched_rr_get_interval(int tid, guest_addr address)
{
    struct thread *thread;
    long error = find_thread(tid, &thread);

    if (error)
        return error;
    return time_copy_out(
        address, thread->policy.policy == SCHED_FIFO ? 0 : MODEL_SLICE_TICKS / MODEL_TICKS_PER_NS);
}

/* Visits the threads that a PRIO_ kind and id name. Gives an error if any did, or else the highest
 * result. */
static long visit_threads(uint32_t kind, int id, long (*visit)(struct thread *thread, int value),
                          int value)
{
    const struct process *self = current->process;
    long highest = -ESRCH, error = 0;

    if (kind > PRIO_USER)
        return -EINVAL;
    if (kind == PRIO_PROCESS)
        return thread_find_or_current(id) ? visit(thread_find_or_current(id), value) : -ESRCH;
    LIST_FOR_EACH(struct process, process, process_list(), in_run) {
        if (kind == PRIO_PGRP
                ? process->group_id != (id ? id : self->group_id)
                : process->credentials.uid != (id ? (uid_t)id : self->credentials.uid))
            continue;
        LIST_FOR_EACH(struct thread, thread, &process->threads, in_process) {
            long result = visit(thread, value);

            highest = MAX(highest, result);
            error = MIN(error, result);
        }
    }
    return error ? error : highest;
}

static long get_nice(struct thread *thread, int unused)
{
    (void)unused;
    return NICEST + 1 - thread->policy.nice;
}

static long set_nice(struct thread *thread, int nice)
{
    if (!may_change(thread))
        return -EPERM;
    if (!may_take_nice(thread, nice))
        return -EACCES;
    thread->policy.nice = nice;
    return 0;
}

long sys_getpriority(uint32_t kind, int id)
{
    return visit_threads(kind, id, get_nice, 0);
}

long sys_setpriority(uint32_t kind, int id, int nice)
{
    return visit_threads(kind, id, set_nice, clamp_nice(nice));
}

static long get_io_priority(struct thread *thread, int unused)
{
    (void)unused;
    return thread->policy.io_priority;
}

static long set_io_priority(struct thread *thread, int priority)
{
    if (!may_change(thread))
        return -EPERM;
    thread->policy.io_priority = priority;
    return 0;
}

long sys_ioprio_get(uint32_t kind, int id)
{
    return visit_threads(kind - IO_WHO_PROCESS, id, get_io_priority, 0);
}

long sys_ioprio_set(uint32_t kind, int id, uint32_t priority)
{
    uint32_t class = priority >> IO_CLASS_SHIFT;

    if (class > IO_CLASS_IDLE)
        return -EINVAL;
    if (class == IO_CLASS_REALTIME && !credentials_capable(CAP_SYS_NICE))
        return -EPERM;
    return visit_threads(kind - IO_WHO_PROCESS, id, set_io_priority, priority);
}
