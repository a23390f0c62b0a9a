/* How processes and threads begin, end and are waited for. */
#pragma once

#include <sys/wait.h>

#include "engine/task/process.h"

#ifndef CLONE_CLEAR_SIGHAND
#define CLONE_CLEAR_SIGHAND (1ULL << 32)
#endif

struct clone_request {
    uint64_t flags; /* CLONE_*, without the signal */
    int exit_signal;
    guest_addr stack, tls;
    guest_addr parent_tid, child_tid, pidfd;
};

/* Returns the child's id, once a vfork child has let go. */
long process_clone(const struct clone_request *request);

_Noreturn void thread_exit(int wait_status);

/* Tells every thread to die. The first status given stands. */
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
