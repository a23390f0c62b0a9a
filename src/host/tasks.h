/* Processes and threads, as /proc/PID/stat describes them. */
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

#include "base/alloc.h"

struct task {
    pid_t id;
    char name[16];
    bool is_stopped;
    bool is_bound; /* a kernel thread whose CPUs cannot be changed */
    unsigned long long cpu_ticks, start_tick;
};

typedef VECTOR(struct task) task_list;

/* In order of process id. */
task_list tasks_list_processes(void);
task_list tasks_list_threads(void);

/* `id` is a number or "self". Empty if there is no such task. */
cpu_set_t task_allowed_cpus(const char *id);

/* Whether it is irqbalance, and not stopped. */
bool task_balances_interrupts(const struct task *task);

/* Whether the real machine, never a mock, has a task with this id that started at this tick. Ids
 * are reused, so ask before acting on one. */
bool task_is_alive(pid_t id, unsigned long long start_tick);
