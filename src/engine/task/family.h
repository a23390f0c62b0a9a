/* The ties between processes: ids, parents and children, killing and waiting. */
#pragma once

#include <sys/wait.h>

#include "engine/task/process.h"

/* Tells a thread, or all of a process, to die. The first status given stands. */
void thread_kill(struct thread *thread);
void process_kill(struct process *process, int wait_status);

struct child_request {
    idtype_t kind; /* P_ALL, P_PID or P_PGID */
    int id;
    int options; /* as for waitid */
};

struct child_report {
    int wait_status;
    siginfo_t info;
    struct usage usage;
};

/* Returns the child's id, 0 if WNOHANG found none ready, or an error. */
long process_wait(const struct child_request *request, struct child_report *report);

/* Tells the parent that `child` has stopped, continued or become a zombie. */
void process_report(struct process *child, int wait_status);

/* The registry of ids. A new id is positive, or -EAGAIN at the limit. */
long thread_new_id(void);
void thread_register(struct thread *thread);
void thread_unregister(struct thread *thread);
void process_register(struct process *process);
void process_reap(struct process *process);

/* Sets both parents; a null `parent` makes an orphan. */
void process_adopt(struct thread *parent, struct process *child);
struct thread *process_live_thread(const struct process *process);
bool process_is_first(const struct process *process);
bool process_has_ended(const struct process *process);
