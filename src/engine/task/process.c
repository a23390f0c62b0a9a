/* The registry of processes and threads, and what can be asked about them. */
#include "engine/task/process.h"

#include <errno.h>
#include <string.h>

#include "engine/machine/identity.h"
#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/task/family.h"
#include "engine/task/job_control.h"
#include "engine/task/signal.h"

#define UNLIMITED                                                                                  \
    {                                                                                              \
        RLIM_INFINITY, RLIM_INFINITY                                                               \
    }

static const struct rlimit first_limits[RLIM_NLIMITS] = {
    [RLIMIT_CPU] = UNLIMITED,
    [RLIMIT_FSIZE] = UNLIMITED,
    [RLIMIT_DATA] = UNLIMITED,
    [RLIMIT_STACK] = {MODEL_STACK_BYTES, RLIM_INFINITY},
    [RLIMIT_CORE] = {0, RLIM_INFINITY},
    [RLIMIT_RSS] = UNLIMITED,
    [RLIMIT_NPROC] = {MODEL_THREAD_LIMIT, MODEL_THREAD_LIMIT},
    [RLIMIT_NOFILE] = {MODEL_OPEN_FILES_SOFT, MODEL_OPEN_FILES_HARD},
    [RLIMIT_MEMLOCK] = {8 * MIB, 8 * MIB},
    [RLIMIT_AS] = UNLIMITED,
    [RLIMIT_LOCKS] = UNLIMITED,
    [RLIMIT_SIGPENDING] = {MODEL_QUEUED_SIGNAL_LIMIT, MODEL_QUEUED_SIGNAL_LIMIT},
    [RLIMIT_MSGQUEUE] = {819200, 819200},
    [RLIMIT_RTTIME] = UNLIMITED,
};

static RUN_SHARED struct list processes;
static RUN_SHARED struct shared_map threads_by_id;
static RUN_SHARED int last_id;

struct thread *process_create_first(void)
{
    struct process *process = shared_alloc(sizeof *process);
    struct thread *thread = shared_alloc(sizeof *thread);

    process->references = 1;
    process->pid = last_id = identity_first_pid();
    process->group_id = process->session_id = MODEL_PARENT_PID;
    process->exit_signal = SIGCHLD;
    process->start_ns = MODEL_UPTIME_S * NS_PER_SECOND;
    process->signals.handlers = signal_handlers_copy(NULL);
    process->leader = thread_hold(thread);
    credentials_from_host(&process->credentials);
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        process->limits[resource] =
            settings->has_limit[resource]
                ? (struct rlimit){settings->limits[resource], settings->limits[resource]}
                : first_limits[resource];

    thread_hold(thread);
    thread->tid = process->pid;
    thread->process = process_hold(process);
    thread->start_ns = process->start_ns;
    thread->signals.stack.flags = SS_DISABLE;
    thread->policy.timer_slack_ns = MODEL_TIMER_SLACK_NS;
    for (uint32_t core = 0; core < settings->cores; core++)
        thread->policy.affinity[core / 64] |= 1ULL << core % 64;

    process_register(process);
    thread_register(thread);
    return thread;
}

struct list *process_list(void)
{
    return &processes;
}

struct thread *thread_find(int tid)
{
    return tid > 0 ? shared_map_find(&threads_by_id, tid, 0) : NULL;
}

struct thread *thread_find_or_current(int tid)
{
    return tid ? thread_find(tid) : current;
}

bool process_is_outside(int pid)
{
    return pid == MODEL_PARENT_PID || pid == MODEL_INIT_PID || identity_lives_outside(pid);
}

struct process *process_find(int pid)
{
    struct thread *thread = thread_find(pid);

    return thread && thread->process->pid == pid ? thread->process : NULL;
}

long thread_new_id(void)
{
    if (thread_total() >= MODEL_THREAD_LIMIT)
        return -EAGAIN;
    do
        last_id = last_id + 1 < identity_pid_limit() ? last_id + 1 : identity_first_pid() + 1;
    while (thread_find(last_id) || group_session(last_id));
    return last_id;
}

int thread_total(void)
{
    return threads_by_id.count;
}

int thread_last_id(void)
{
    return last_id;
}

void thread_register(struct thread *thread)
{
    shared_map_set(&threads_by_id, thread->tid, 0, thread);
    if (!thread->in_process.list) {
        list_append(&thread->process->threads, &thread->in_process);
        thread->process->thread_count++;
    }
}

void thread_unregister(struct thread *thread)
{
    shared_map_set(&threads_by_id, thread->tid, 0, NULL);
}

void process_register(struct process *process)
{
    list_append(&processes, &process->in_run);
    group_join(process, process->group_id);
}

void process_reap(struct process *process)
{
    struct thread *leader = process->leader;

    process->state = PROCESS_REAPED;
    process->leader = NULL;
    list_remove(&process->in_run);
    group_leave(process);
    process_adopt(NULL, process);
    wait_wake_all(&process->life_events, 0);
    thread_unregister(leader);
    thread_release(leader);
    process_release(process);
}

void process_adopt(struct thread *parent, struct process *child)
{
    struct process *new_parent = parent ? parent->process : NULL;

    list_remove(&child->in_parent_thread);
    child->parent_thread = parent;
    if (parent)
        list_append(&parent->children, &child->in_parent_thread);
    if (child->parent == new_parent)
        return;
    list_remove(&child->in_parent);
    list_remove(&child->in_parent_news);
    child->parent = new_parent;
    if (new_parent)
        list_append(&new_parent->children, &child->in_parent);
}

struct thread *process_live_thread(const struct process *process)
{
    return LIST_FIRST_ITEM(&process->threads, struct thread, in_process);
}

bool process_is_first(const struct process *process)
{
    return process->pid == identity_first_pid();
}

bool process_has_ended(const struct process *process)
{
    return process->state >= PROCESS_ZOMBIE;
}

int process_parent_id(const struct process *process)
{
    if (process->parent)
        return process->parent->pid;
    if (process->pid == MODEL_INIT_PID)
        return 0;
    return process_is_first(process) ? MODEL_PARENT_PID : MODEL_INIT_PID;
}

char thread_state(const struct thread *thread)
{
    if (thread->exited)
        return 'Z';
    if (thread->process->state == PROCESS_STOPPED)
        return 'T';
    if (!thread->schedule.waits_for)
        return 'R';
    return thread->schedule.interruptible ? 'S' : 'D';
}

struct usage thread_usage(const struct thread *thread)
{
    return (struct usage){
        .user_ns = scheduler_user_ticks(thread) / MODEL_TICKS_PER_NS,
        .system_ns = thread->schedule.system_ticks / MODEL_TICKS_PER_NS,
        .switches = thread->schedule.switches,
        .preemptions = thread->schedule.preemptions,
    };
}

void usage_add(struct usage *total, struct usage part)
{
    total->user_ns += part.user_ns;
    total->system_ns += part.system_ns;
    total->switches += part.switches;
    total->preemptions += part.preemptions;
}

int64_t usage_clock_ticks(int64_t duration_ns)
{
    return duration_ns / (NS_PER_SECOND / MODEL_CLOCK_TICKS_PER_SECOND);
}

struct usage process_usage(const struct process *process)
{
    struct usage total = process->exited_usage;

    LIST_FOR_EACH(struct thread, thread, &process->threads, in_process)
        usage_add(&total, thread_usage(thread));
    return total;
}

uint32_t thread_core(const struct thread *thread)
{
    return thread->schedule.last_core;
}

struct process *process_hold(struct process *process)
{
    process->references++;
    return process;
}

void process_release(struct process *process)
{
    if (--process->references > 0)
        return;
    credentials_free(&process->credentials);
    signal_handlers_release(process->signals.handlers);
    shared_free(process);
}

struct thread *thread_hold(struct thread *thread)
{
    thread->references++;
    return thread;
}

void thread_release(struct thread *thread)
{
    if (--thread->references > 0)
        return;
    process_release(thread->process);
    shared_free(thread);
}
