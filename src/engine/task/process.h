/* Guest processes and threads. All of this lives in shared memory.
 *
 * A process is found by its id until it is reaped, and so is its leader, even if that exited long
 * before. A reference keeps only the struct, for pidfds and CPU clocks. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/random.h"
#include "engine/sched/scheduler.h"
#include "engine/task/credentials.h"
#include "engine/task/digest_state.h"
#include "engine/task/signal_state.h"

/* The program that a process runs. The loader fills it in, and fork shares it. */
struct image {
    int references;
    struct file *file;            /* the executable, held */
    char *path;                   /* its path at the start, resolved, as the guest sees it */
    char name[ENGINE_NAME_BYTES]; /* the last part of the path that it was started by */
    guest_addr arguments_start, arguments_end, environment_start, environment_end;
    guest_addr stack_start, code_start, code_end;
    uint64_t auxiliary_vector[64];
    size_t auxiliary_bytes;
    bool selected; /* by --only */
};

struct usage {
    int64_t user_ns, system_ns;
    uint64_t switches, preemptions;
};

enum process_state {
    PROCESS_RUNNING,
    PROCESS_STOPPING, /* until each of its threads has stopped */
    PROCESS_STOPPED,
    PROCESS_ZOMBIE,
    PROCESS_REAPED,
};

/* Set by prctl and personality, and inherited. The engine only reports them back. */
struct process_options {
    bool not_dumpable, no_new_privileges, no_huge_pages;
    int oom_score_adjustment;
    uint32_t personality;
};

struct process {
    struct list_node in_run;
    int references;
    int pid, group_id, session_id;
    struct list_node in_group;
    enum process_state state;
    struct list threads; /* those that have not exited */
    int thread_count;
    struct thread *leader;
    struct image *image; /* null in a zombie */
    struct credentials credentials;
    struct rlimit limits[RLIM_NLIMITS];
    struct process_options options;
    int64_t start_ns; /* on the monotonic clock */
    struct usage exited_usage, children_usage;

    struct process *parent; /* null for the first process and for orphans */
    struct thread *parent_thread;
    struct list_node in_parent, in_parent_thread, in_parent_news;
    struct list children;
    struct list news;               /* children with a `wait_status` to report, oldest first */
    struct wait_queue child_events; /* woken when `news` grows or a child is gone */
    int wait_status;
    int exit_signal, parent_death_signal;
    bool subreaper, has_executed;

    bool exiting; /* all threads are to die, with `exit_status` */
    int exit_status;
    int stop_signal, stopped_threads;
    struct wait_queue life_events; /* woken when it continues, loses a thread or is reaped */

    struct process_signals signals;
    struct process_timers *timers;
    struct list parked_timers;
    struct list shared_segments, semaphore_undos;
};

/* Reported back and inherited. Only the affinity changes the schedule. */
struct thread_policy {
    int policy, priority, nice, io_priority;
    bool reset_on_fork;
    uint64_t timer_slack_ns;
    uint64_t affinity[ENGINE_MAX_CORES / 64];
};

struct thread {
    struct schedule schedule; /* first: see `schedule_of` */
    struct list_node in_process;
    int references;
    int tid;
    char name[16];
    struct process *process;
    struct descriptor_table *descriptors; /* null once it has exited */
    struct directories *directories;      /* working directory and umask; likewise */
    struct thread_signals signals;
    struct thread_policy policy;
    struct digest_call digest;
    uint64_t instructions;         /* all that it has completed, in any program */
    struct list perf_taps;         /* see io/perf_event.h */
    struct random hardware_random; /* for `rdrand`, which is no event: so each thread has its own */
    bool has_hardware_random;
    int64_t start_ns;
    bool exited;
    struct list children; /* processes, by `in_parent_thread` */
    guest_addr set_tid_address, clear_tid_address, robust_list;
    struct thread *vfork_parent, *vfork_child; /* while the one waits for the other */
};

/* Creates the first process, which `fs_init` and the loader then furnish. */
struct thread *process_create_first(void);

/* Of `struct process` by `in_run`, in order of creation, zombies included. */
struct list *process_list(void);
struct process *process_find(int pid);

/* May give a leader that has `exited`. */
struct thread *thread_find(int tid);
struct thread *thread_find_or_current(int tid); /* for calls in which 0 means the caller */

/* Whether the id is that of a process outside the run: a parent, or under --write any that lives.
 */
bool process_is_outside(int pid);

/* A sleeping stand-in for such a process, to be described and never run; or null. */
struct process *process_find_outside(int pid);

/* What getppid gives. */
int process_parent_id(const struct process *process);

/* For /proc. The state is R, S, D, T or Z. */
char thread_state(const struct thread *thread);
struct usage thread_usage(const struct thread *thread);
struct usage process_usage(const struct process *process);
void usage_add(struct usage *total, struct usage part);
int64_t usage_clock_ticks(int64_t duration_ns);
int thread_total(void);
int thread_last_id(void);

/* The core that the thread runs on, or last ran on. */
uint32_t thread_core(const struct thread *thread);

struct process *process_hold(struct process *process);
void process_release(struct process *process);
struct thread *thread_hold(struct thread *thread);
void thread_release(struct thread *thread);
