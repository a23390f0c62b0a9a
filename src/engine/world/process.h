/* Guest processes and threads. All of this lives in shared memory. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "engine/world/scheduler.h"

struct credentials {
    uid_t uid, euid, suid, fsuid;
    gid_t gid, egid, sgid, fsgid;
    size_t group_count;
    gid_t *groups;
};

/* The program that a process runs. The loader fills it in, and fork shares it. */
struct image {
    int references;
    char *path; /* of the executable, resolved, as the guest sees it */
    guest_addr arguments_start, arguments_end, environment_start, environment_end;
    guest_addr stack_start, code_start, code_end;
    char *arguments; /* a copy, for other processes to read; each ends in a NUL */
    size_t arguments_bytes;
    uint64_t auxiliary_vector[64];
    size_t auxiliary_bytes;
    bool selected; /* by --only */
};

struct process {
    struct list_node in_run;
    int pid, group_id, session_id;
    struct process *parent; /* null for the first process and for orphans */
    struct list threads;
    struct image *image;
    struct credentials credentials;
    struct rlimit limits[RLIM_NLIMITS];
    int64_t start_ns;
};

struct thread {
    struct list_node in_process;
    int tid;
    char name[16];
    struct process *process;
    struct descriptor_table *descriptors;
    struct directories *directories; /* working directory and umask */
    struct schedule schedule;
};

/* Creates the first process, with its descriptors and directories, but no image. */
struct thread *process_create_first(void);

/* Of `struct process` by `in_run`, in order of creation, zombies included. */
struct list *process_list(void);
struct process *process_find(int pid);
struct thread *thread_find(int tid);

/* The core that the thread appears to run on. */
uint32_t thread_core(const struct thread *thread);

/* Runs as each thread first gets the baton, in its own address space (CLONE_CHILD_SETTID). */
void thread_begin(void);

/* Runs when the baton comes to a thread, so that the host checks files with its credentials. */
void credentials_apply(const struct thread *thread);

/* The point of no return of `execve`, still in the old address space: ends the other threads, takes
 * the leader's id, releases robust futexes and a vfork parent, resets signals and timers, closes
 * close-on-exec descriptors. May block. Returns 0, or an error if the thread was killed meanwhile.
 */
long process_begin_exec(void);

/* These accept null. */
struct image *image_hold(struct image *image);
void image_release(struct image *image);
