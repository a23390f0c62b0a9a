#include "host/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "host/cpus.h"
#include "host/files.h"

enum {
    PF_NO_SETAFFINITY = 0x04000000
};

/* The name may hold anything, brackets included, so fields count from the last bracket. */
static bool parse_stat(const char *text, struct task *task)
{
    const char *name = text ? strchr(text, '(') : NULL, *rest = name ? strrchr(name, ')') : NULL;
    unsigned long long user_ticks = 0, system_ticks = 0;
    unsigned flags = 0;
    char state = 0;

    if (!rest ||
        sscanf(rest,
               ") %c %*s %*s %*s %*s %*s %u %*s %*s %*s %*s %llu %llu %*s %*s %*s %*s %*s %*s %llu",
               &state, &flags, &user_ticks, &system_ticks, &task->start_tick) != 5)
        return false;
    task->id = atoi(text);
    snprintf(task->name, sizeof task->name, "%.*s", (int)(rest - name - 1), name + 1);
    task->is_stopped = state == 'T';
    task->is_bound = flags & PF_NO_SETAFFINITY;
    task->cpu_ticks = user_ticks + system_ticks;
    return true;
}

static task_list list_matching(const char *pattern)
{
    host_paths paths = host_glob("%s", pattern);
    task_list tasks = {0};

    for (size_t i = 0; i < paths.count; i++) {
        char *text = host_read("%s", paths.items[i]);
        struct task task;

        if (parse_stat(text, &task))
            VECTOR_PUSH(&tasks, task);
        free(text);
    }
    host_paths_free(&paths);
    return tasks;
}

task_list tasks_list_processes(void)
{
    return list_matching("/proc/[0-9]*/stat");
}

task_list tasks_list_threads(void)
{
    return list_matching("/proc/[0-9]*/task/[0-9]*/stat");
}

cpu_set_t task_allowed_cpus(const char *id)
{
    char *status = host_read("/proc/%s/status", id);
    char *list = host_field(status, "Cpus_allowed_list");
    cpu_set_t cpus;

    if (!list || !cpus_parse_list(list, &cpus))
        CPU_ZERO(&cpus);
    free(status);
    free(list);
    return cpus;
}

bool task_balances_interrupts(const struct task *task)
{
    return strcmp(task->name, "irqbalance") == 0 && !task->is_stopped;
}

bool task_is_alive(pid_t id, unsigned long long start_tick)
{
    char *path = xasprintf("/proc/%d/stat", id), text[1024] = "";
    FILE *stream = fopen(path, "re");
    struct task task;

    free(path);
    if (!stream)
        return false;

    bool found = fread(text, 1, sizeof text - 1, stream) > 0 && parse_stat(text, &task);

    fclose(stream);
    return found && task.start_tick == start_tick;
}
