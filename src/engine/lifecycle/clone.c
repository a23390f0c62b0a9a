/* New threads and processes. A child is built whole and given to the scheduler before anything
 * else learns of it, so that a failure has little to undo. */
#include <errno.h>
#include <sched.h>
#include <string.h>

#include "engine/io/descriptors.h"
#include "engine/io/directories.h"
#include "engine/io/perf_event.h"
#include "engine/io/pidfd.h"
#include "engine/ipc/shared_memory.h"
#include "engine/lifecycle/lifecycle.h"
#include "engine/loader/image.h"
#include "engine/memory/shared.h"
#include "engine/sched/flight.h"
#include "engine/task/family.h"
#include "engine/task/process_timers.h"
#include "engine/task/rows.h"
#include "engine/task/signal.h"

static struct process *copy_process(int pid, const struct clone_request *request)
{
    const struct process *old = current->process;
    struct process *process = shared_alloc(sizeof *process);

    process->references = 1;
    process->pid = pid;
    process->group_id = old->group_id;
    process->session_id = old->session_id;
    process->image = image_hold(old->image);
    process->options = old->options;
    process->start_ns = clock_monotonic_ns();
    process->exit_signal = request->flags & CLONE_PARENT ? old->exit_signal : request->exit_signal;
    memcpy(process->limits, old->limits, sizeof process->limits);
    credentials_copy(&process->credentials, &old->credentials);

    process->signals.handlers = old->signals.handlers;
    if (request->flags & CLONE_SIGHAND)
        process->signals.handlers->references++;
    else
        process->signals.handlers = signal_handlers_copy(old->signals.handlers);
    if (request->flags & CLONE_CLEAR_SIGHAND)
        signal_handlers_reset(process->signals.handlers);
    return process;
}

static struct thread_policy inherit_policy(struct thread_policy policy)
{
    if (!policy.reset_on_fork)
        return policy;
    policy.reset_on_fork = false;
    policy.nice = MAX(policy.nice, 0);
    if (policy.priority) {
        policy.policy = SCHED_OTHER;
        policy.priority = policy.nice = 0;
    }
    return policy;
}

static struct thread *copy_thread(int tid, struct process *process,
                                  const struct clone_request *request)
{
    struct thread *thread = thread_hold(shared_alloc(sizeof *thread));
    uint64_t flags = request->flags;

    thread->tid = tid;
    memcpy(thread->name, current->name, sizeof thread->name);
    thread->process = process_hold(process);
    thread->start_ns = clock_monotonic_ns();
    thread->policy = inherit_policy(current->policy);
    if (flags & CLONE_FILES && !(flags & CLONE_VM))
        flights_forbid();
    thread->descriptors = flags & CLONE_FILES ? descriptors_hold(current->descriptors)
                                              : descriptors_copy(current->descriptors);
    thread->directories = flags & CLONE_FS ? directories_hold(current->directories)
                                           : directories_copy(current->directories);
    thread->signals.blocked = current->signals.blocked;
    if ((flags & (CLONE_VM | CLONE_VFORK)) == CLONE_VM)
        thread->signals.stack.flags = SS_DISABLE;
    else
        thread->signals.stack = current->signals.stack;
    if (flags & CLONE_CHILD_SETTID)
        thread->set_tid_address = request->child_tid;
    if (flags & CLONE_CHILD_CLEARTID)
        thread->clear_tid_address = request->child_tid;
    return thread;
}

/* Runs as the thread first gets the baton, in its own address space. */
static void thread_begin(void)
{
    if (current->set_tid_address)
        guest_write(current->set_tid_address, &current->tid, sizeof current->tid);
    current->set_tid_address = 0;
}

static long start(struct thread *child, const struct clone_request *request)
{
    long error = scheduler_start_thread(child, child->policy.affinity, thread_begin);

    if (error)
        return error;
    struct cpu *cpu = thread_cpu(child);

    rows_inherit(child);
    cpu_set_result(cpu, 0);
    if (request->stack)
        cpu_set_stack(cpu, request->stack);
    if (request->flags & CLONE_SETTLS)
        cpu_set_thread_pointer(cpu, request->tls);
    return request->flags & CLONE_VM ? 0 : scheduler_fork(child);
}

static long start_with_pidfd(struct thread *child, const struct clone_request *request)
{
    int fd = pidfd_install(child->process, 0);

    if (fd < 0)
        return fd;
    long error = guest_copy_out(request->pidfd, &fd, sizeof fd);

    if (!error)
        error = start(child, request);
    if (error)
        descriptor_close(fd);
    return error;
}

static void discard(struct thread *child)
{
    if (child->process != current->process) {
        image_release(child->process->image);
        process_release(child->process);
    }
    descriptors_release(child->descriptors);
    directories_release(child->directories);
    thread_release(child);
}

static void announce_process(struct thread *child, uint64_t flags)
{
    struct process *process = child->process;

    process->leader = thread_hold(child);
    process_register(process);
    process_adopt(flags & CLONE_PARENT ? current->process->parent_thread : current, process);
    process_timers_follow_limit(process);
    if (!(flags & CLONE_VM))
        shared_memory_inherit(process);
    scheduler_note_progress();
}

static void wait_for_vfork(struct thread *child)
{
    current->vfork_child = child;
    child->vfork_parent = current;
    while (current->vfork_child && !signal_is_dying(current))
        wait_block_killable(NO_DEADLINE, "a vfork child to execute or exit");
    if (current->vfork_child)
        child->vfork_parent = NULL;
}

static bool is_over_process_limit(void)
{
    const struct process *process = current->process;

    return (rlim_t)thread_total() >= process->limits[RLIMIT_NPROC].rlim_cur &&
           process->credentials.uid != 0 && !credentials_capable(CAP_SYS_RESOURCE);
}

long process_clone(const struct clone_request *request)
{
    bool is_thread = request->flags & CLONE_THREAD;

    /* A stop or a kill that is under way would miss the child. */
    if (signal_interrupts(current))
        return -ERESTARTNOINTR;
    int tid = is_over_process_limit() ? -EAGAIN : thread_new_id();

    if (tid < 0)
        return tid;
    struct thread *child =
        copy_thread(tid, is_thread ? current->process : copy_process(tid, request), request);
    long error =
        request->flags & CLONE_PIDFD ? start_with_pidfd(child, request) : start(child, request);

    if (error) {
        discard(child);
        return error;
    }
    thread_register(child);
    perf_events_inherit(child);
    if (!is_thread)
        announce_process(child, request->flags);
    if (request->flags & CLONE_PARENT_SETTID)
        guest_write(request->parent_tid, &tid, sizeof tid);
    if (request->flags & CLONE_VFORK)
        wait_for_vfork(child);
    return tid;
}
