/* System V shared memory. A segment is a host memfd. */
#pragma once

#include "engine/ipc/object.h"

struct shared_segment {
    struct ipc_object object;
    int host_fd;
    uint64_t inode, size;
    int attachments;
    int creator_pid, last_pid;
    int64_t attached_s, detached_s;
};

extern struct ipc_table shared_memory_table;

/* These are shmget, shmat and shmdt. */
long shared_memory_get(key_t key, uint64_t size, int flags);
long shared_memory_attach(int id, guest_addr address, int flags);
long shared_memory_detach(guest_addr address);

/* It goes when its last attachment does. */
void shared_memory_remove(struct shared_segment *segment);

/* For a fork of the current process; for exit and `execve`. */
void shared_memory_inherit(struct process *child);
void shared_memory_detach_all(struct process *process);
