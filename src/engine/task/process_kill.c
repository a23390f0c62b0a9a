/* Every thread ends itself: a killer only marks it and wakes it. */
#include "engine/task/family.h"

void thread_kill(struct thread *thread)
{
    thread->schedule.dying = thread->schedule.attention = true;
    scheduler_interrupt(thread, true);
}

void process_kill(struct process *process, int wait_status)
{
    if (process->exiting || process_has_ended(process))
        return;
    process->exiting = true;
    process->exit_status = wait_status;
    process->state = PROCESS_RUNNING;
    list_remove(&process->in_parent_news);
    LIST_FOR_EACH(struct thread, thread, &process->threads, in_process)
        thread_kill(thread);
}
