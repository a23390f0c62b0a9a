/* How threads and processes begin, execute and end. These touch every part of a process, so they
 * lie above all those parts. What happens at an exit is one explicit list in exit.c, as in Linux,
 * since the guest can see its order. */
#pragma once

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

/* The point of no return of `execve`, still in the old address space: ends the other threads, takes
 * the leader's id, releases robust futexes and a vfork parent, resets signals and timers, closes
 * close-on-exec descriptors. May block. Returns 0, or an error if the thread was killed meanwhile.
 */
long process_begin_exec(void);
