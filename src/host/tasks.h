/* Processes and threads, as /proc/PID/stat describes them. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/alloc.h"

struct task {
    pid_t id, parent;
    char name[16];
    bool is_stopped;
    bool is_bound; /* a kernel thread whose CPUs cannot be changed */
    unsigned long long cpu_ticks, start_tick;
};

typedef VECTOR(struct task) task_list;

task_list tasks_list_processes(void);
task_list tasks_list_threads(void);

/* Whether the real machine, never a mock, has a task with this id that started at this tick. Ids
 * are reused, so ask before acting on one. */
bool task_is_alive(pid_t id, unsigned long long start_tick);
