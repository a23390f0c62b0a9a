/* The first process starts in the group and session of a parent outside the run, as under `perf
 * stat`: so it may call setsid, and its group is never orphaned. */
#include "engine/task/job_control.h"

#include <sys/wait.h>

#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/task/family.h"
#include "engine/task/signal.h"

enum {
    STATUS_CONTINUED = 0xffff
};

static RUN_SHARED struct shared_map groups;

struct list *group_members(int group_id)
{
    return shared_map_find(&groups, group_id, 0);
}

int group_session(int group_id)
{
    struct list *members = group_members(group_id);

    if (group_id == MODEL_PARENT_PID)
        return MODEL_PARENT_PID;
    return members ? LIST_FIRST_ITEM(members, struct process, in_group)->session_id : 0;
}

void group_join(struct process *process, int group_id)
{
    group_leave(process);
    struct list *members = group_members(group_id);

    if (!members) {
        members = shared_alloc(sizeof *members);
        shared_map_set(&groups, group_id, 0, members);
    }
    process->group_id = group_id;
    list_append(members, &process->in_group);
}

void group_leave(struct process *process)
{
    struct list *members = process->in_group.list;

    list_remove(&process->in_group);
    if (members && list_is_empty(members)) {
        shared_map_set(&groups, process->group_id, 0, NULL);
        shared_free(members);
    }
}

static bool controls(const struct process *parent, const struct process *child)
{
    return parent->group_id != child->group_id && parent->session_id == child->session_id;
}

bool group_is_orphaned(int group_id)
{
    struct list *members = group_members(group_id);

    if (!members || group_id == MODEL_PARENT_PID)
        return false;
    LIST_FOR_EACH(struct process, member, members, in_group) {
        if (process_has_ended(member))
            continue;
        if (process_is_first(member) && member->session_id == MODEL_PARENT_PID)
            return false;
        if (member->parent && member->parent->thread_count > 0 && controls(member->parent, member))
            return false;
    }
    return true;
}

static bool has_stopped_member(int group_id)
{
    LIST_FOR_EACH(struct process, member, group_members(group_id), in_group)
        if (member->state == PROCESS_STOPPED)
            return true;
    return false;
}

void group_hang_up_if_orphaned(const struct process *child, const struct process *parent)
{
    int group_id = child->group_id;

    if (!controls(parent, child) || !group_is_orphaned(group_id) || !has_stopped_member(group_id))
        return;
    siginfo_t info = signal_info(SIGHUP, SI_KERNEL);

    signal_send_to_group(group_id, &info);
    info.si_signo = SIGCONT;
    signal_send_to_group(group_id, &info);
}

void job_begin_stop(int signal)
{
    struct process *process = current->process;

    process->state = PROCESS_STOPPING;
    process->stop_signal = signal;
    LIST_FOR_EACH(struct thread, thread, &process->threads, in_process) {
        thread->schedule.attention = true;
        scheduler_interrupt(thread, false);
    }
}

bool job_must_stop(const struct process *process)
{
    return process->state == PROCESS_STOPPING || process->state == PROCESS_STOPPED;
}

void job_note_thread_stopped_or_gone(struct process *process)
{
    if (process->state != PROCESS_STOPPING || process->stopped_threads < process->thread_count)
        return;
    process->state = PROCESS_STOPPED;
    process_report(process, W_STOPCODE(process->stop_signal));
}

void job_stop_thread(void)
{
    current->schedule.wait_kind = ACTIVITY_ASLEEP;
    struct process *process = current->process;

    process->stopped_threads++;
    job_note_thread_stopped_or_gone(process);
    while (job_must_stop(process) && !signal_is_dying(current)) {
        wait_add(&process->life_events, 0);
        wait_block_killable(NO_DEADLINE, "SIGCONT, being stopped");
    }
    process->stopped_threads--;
}

void job_continue(struct process *process)
{
    bool was_stopped = process->state == PROCESS_STOPPED;

    if (!job_must_stop(process))
        return;
    process->state = PROCESS_RUNNING;
    wait_wake_all(&process->life_events, 0);
    if (was_stopped)
        process_report(process, STATUS_CONTINUED);
}
