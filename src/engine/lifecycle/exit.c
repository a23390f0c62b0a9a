/* The end of threads and processes, and of the old program at `execve`. Every thread ends itself:
 * a killer only marks it and wakes it. The last thread to go turns its process into a zombie. */
#include <errno.h>
#include <string.h>

#include "engine/io/descriptors.h"
#include "engine/io/directories.h"
#include "engine/io/perf_event.h"
#include "engine/ipc/semaphore.h"
#include "engine/ipc/shared_memory.h"
#include "engine/lifecycle/background.h"
#include "engine/lifecycle/lifecycle.h"
#include "engine/loader/image.h"
#include "engine/task/family.h"
#include "engine/task/futex.h"
#include "engine/task/job_control.h"
#include "engine/task/process_timers.h"
#include "engine/task/signal.h"
#include "engine/tty/pty.h"

/* What other threads wait for in this address space. */
static void leave_address_space(void)
{
    struct thread *parent = current->vfork_parent;

    futex_release_owned();
    if (current->clear_tid_address) {
        if (guest_write(current->clear_tid_address, &(uint32_t){0}, sizeof(uint32_t)))
            futex_wake((struct futex_word){current->clear_tid_address, true}, 1, FUTEX_ANY_BITS);
        current->clear_tid_address = 0;
    }
    if (parent) {
        parent->vfork_child = current->vfork_parent = NULL;
        scheduler_wake(parent);
    }
}

/* A sibling thread, or else the nearest living subreaper, or else nobody. */
static struct thread *find_heir(const struct process *process)
{
    if (process->thread_count > 0)
        return process_live_thread(process);
    for (const struct process *above = process->parent; above; above = above->parent)
        if (above->subreaper)
            return process_live_thread(above);
    return NULL;
}

static void hand_over_children(struct process *process)
{
    struct thread *heir = list_is_empty(&current->children) ? NULL : find_heir(process);

    LIST_FOR_EACH(struct process, child, &current->children, in_parent_thread) {
        process_adopt(heir, child);
        if (child->parent_death_signal) {
            siginfo_t info = signal_info_from(process, child->parent_death_signal, SI_USER);

            signal_send_to_process(child, &info);
        }
        if (process->thread_count > 0)
            continue;
        child->exit_signal = SIGCHLD;
        group_hang_up_if_orphaned(child, process);
        if (child->state == PROCESS_ZOMBIE)
            process_report(child, child->wait_status);
    }
}

static void become_zombie(struct process *process)
{
    process->state = PROCESS_ZOMBIE;
    process_timers_free(process);
    signal_queue_discard(&process->signals.pending, ~0ULL);
    shared_memory_detach_all(process);
    semaphore_undo_all(process);
    image_release(process->image);
    process->image = NULL;
    if (process->session_id == process->pid)
        pty_session_ended(process->session_id);
    if (process->parent)
        group_hang_up_if_orphaned(process, process->parent);
    scheduler_note_progress();
    process_report(process, process->exit_status);
}

_Noreturn void thread_exit(int wait_status)
{
    struct process *process = current->process;

    /* From here on no signal picks this thread. */
    current->schedule.dying = true;
    signal_set_mask(~0ULL);
    leave_address_space();
    perf_events_exit();
    descriptors_release(current->descriptors);
    directories_release(current->directories);
    current->descriptors = NULL;
    current->directories = NULL;

    current->exited = true;
    list_remove(&current->in_process);
    process->thread_count--;
    usage_add(&process->exited_usage, thread_usage(current));
    signal_queue_discard(&current->signals.pending, ~0ULL);
    if (current != process->leader)
        thread_unregister(current);
    if (!process->exiting)
        process->exit_status = wait_status;
    if (process->thread_count == 0 && process_is_first(process))
        background_begin(process->exit_status);

    hand_over_children(process);
    if (process->thread_count == 0)
        become_zombie(process);
    else
        job_note_thread_stopped_or_gone(process);
    wait_wake_all(&process->life_events, 0);
    scheduler_exit_thread(thread_release);
}

static long end_other_threads(struct process *process)
{
    if (signal_is_dying(current))
        return -EAGAIN;
    LIST_FOR_EACH(struct thread, thread, &process->threads, in_process)
        if (thread != current)
            thread_kill(thread);
    while (process->thread_count > 1 && !signal_is_dying(current)) {
        wait_add(&process->life_events, 0);
        wait_block_killable(NO_DEADLINE, "its other threads to end before an execve");
    }
    return signal_is_dying(current) ? -EAGAIN : 0;
}

static void become_leader(struct process *process)
{
    struct thread *old = process->leader;

    thread_unregister(current);
    current->tid = process->pid;
    current->start_ns = old->start_ns;
    thread_register(current);
    process->leader = thread_hold(current);
    thread_release(old);
}

long process_begin_exec(void)
{
    struct process *process = current->process;
    long error = end_other_threads(process);

    if (error)
        return error;
    leave_address_space();
    if (current != process->leader)
        become_leader(process);
    process->has_executed = true;
    process->exit_signal = SIGCHLD;
    process->options.not_dumpable = false;
    credentials_exec(&process->credentials);
    process_timers_exec(process);
    shared_memory_detach_all(process);
    signal_exec();
    descriptors_close_on_exec();
    perf_events_exec();
    return 0;
}
