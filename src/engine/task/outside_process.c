/* Stand-ins for the processes outside the run that a guest can name. Every way to ask about one has
 * to agree that it lives. */
#include <string.h>

#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/task/signal.h"

static RUN_SHARED struct shared_map stand_ins;

static struct process *create(int pid)
{
    struct process *process = shared_alloc(sizeof *process);
    struct thread *thread = shared_alloc(sizeof *thread);

    process->references = thread->references = process->thread_count = 1;
    process->pid = process->group_id = process->session_id = thread->tid = pid;
    process->leader = thread;
    process->signals.handlers = signal_handlers_copy(NULL);
    memcpy(process->limits, current->process->limits, sizeof process->limits);
    if (pid != MODEL_INIT_PID)
        credentials_copy(&process->credentials, &current->process->credentials);
    thread->process = process;
    thread->policy = current->policy;
    thread->schedule.waits_for = "the run";
    thread->schedule.interruptible = true;
    strcpy(thread->name, pid == MODEL_INIT_PID     ? "init"
                         : pid == MODEL_PARENT_PID ? "steady"
                                                   : "outside");
    list_append(&process->threads, &thread->in_process);
    shared_map_set(&stand_ins, pid, 0, process);
    return process;
}

struct process *process_find_outside(int pid)
{
    return process_is_outside(pid) ? shared_map_find(&stand_ins, pid, 0) ?: create(pid) : NULL;
}
