/* The host processes of a run, and the baton that they pass.
 *
 * All are children of the supervisor and die with it. A new address space is a fork of the
 * supervisor, which is small and has the engine ready: much cheaper than executing it anew. One
 * such fork is ordered ahead, so that an `execve` need not wait for it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Lives in shared memory. */
struct host_process {
    uint32_t has_baton;
    int thread_count;
    pid_t *pid;
    bool shares_mappings; /* as of its last quantum: another address space may write what it maps */
    uint64_t met_ticks;   /* see quantum.h */
    uint64_t reading_ticks; /* when one of its threads last read the clock */
    int pinned_core;        /* plus one, or 0 */
};

extern struct host_process *this_host;

/* In the supervisor. `begin` runs in each empty host process once it has the baton. */
void hosts_init(void (*begin)(void));

/* For the supervisor: when the descriptor is readable, there is a fork to make. */
int hosts_order_fd(void);
void hosts_fill_order(void);
void hosts_forget(pid_t reaped);
void hosts_kill_all(void);

/* An empty host process. It may not exist yet, but can be given the baton. Null at the limit. */
struct host_process *host_take_empty(bool order_ahead);

/* Copies this process, or returns null. In the copy, it returns `this_host` once that has the
 * baton. */
struct host_process *host_fork(void);

void host_give_baton(struct host_process *host);
void host_await_baton(void);

/* The two halves of that: the baton may come only with another process's errand. */
void host_take_baton(void);
void host_serve_visits(void);

/* For a while, the baton is not kept on one of the host's cores. */
void hosts_spread_out(void);
bool hosts_have_several_cores(void);

/* Runs `errand` in another host process, which may not block. `argument` lies in shared memory. */
void host_visit(struct host_process *host, void (*errand)(void *argument), void *argument);

/* When this process has had the baton for a whole slice. */
void host_note_long_turn(void);
