#include "engine/task/process_timers.h"

#include <errno.h>
#include <limits.h>
#include <sys/time.h>

#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/memory/shared_map.h"
#include "engine/sched/cores.h"
#include "engine/task/family.h"
#include "engine/task/signal.h"

/* Made when first needed: most processes have none. */
struct process_timers {
    struct signal_timer intervals[ITIMER_PROF + 1];
    struct timer cpu_limit;
    struct list posix;
    int next_id;
};

static RUN_SHARED struct shared_map posix_timers; /* by pid and id */

/* The signal of a CPU-time timer goes to one of the threads that are running, as profilers expect.
 */
static struct thread *preferred_thread(const struct signal_timer *timer)
{
    struct thread *chosen = process_live_thread(timer->process);
    uint64_t running = 0;

    if (timer->thread)
        return timer->thread;
    if (timer->timer.clock.process)
        LIST_FOR_EACH(struct thread, thread, &timer->process->threads, in_process)
            if (thread->schedule.core && cores_draw(++running) == 0)
                chosen = thread;
    return chosen;
}

static void expire(struct timer *expired)
{
    struct signal_timer *timer = CONTAINER_OF(expired, struct signal_timer, timer);
    struct thread *thread = preferred_thread(timer);

    if (!timer->entry.info.si_signo || timer->entry.queue || !thread || thread->exited)
        return;
    if (signal_send_entry(thread, !timer->thread, &timer->entry))
        return;
    /* The signal was dropped, but a later one might not be. A short period would only spin. */
    if (expired->interval_ns) {
        struct timer_setting next = timer_get(expired);

        if (next.value_ns < MODEL_CPU_TIMER_STEP_NS)
            next.value_ns += (MODEL_CPU_TIMER_STEP_NS / next.interval_ns) * next.interval_ns;
        timer_set(expired, next, false);
    }
}

static void taken(struct signal_entry *entry)
{
    struct signal_timer *timer = CONTAINER_OF(entry, struct signal_timer, entry);
    uint64_t expirations = timer_forward(&timer->timer);

    timer->overrun = expirations ? MIN(expirations - 1, INT_MAX) : 0;
    if (entry->info.si_code == SI_TIMER)
        entry->info.si_overrun = timer->overrun;
}

static void signal_timer_init(struct signal_timer *timer, struct process *process,
                              const struct guest_clock *clock, siginfo_t info)
{
    timer_init(&timer->timer, clock, expire);
    timer->process = process;
    timer->entry.info = info;
    timer->entry.taken = taken;
}

static void exceed_cpu_limit(struct timer *timer)
{
    struct process *process = timer->clock.process;
    struct rlimit *limit = &process->limits[RLIMIT_CPU];
    siginfo_t info = signal_info(limit->rlim_cur >= limit->rlim_max ? SIGKILL : SIGXCPU, SI_KERNEL);

    signal_send_to_process(process, &info);
    if (info.si_signo == SIGXCPU) {
        limit->rlim_cur++;
        process_timers_follow_limit(process);
    }
}

static struct process_timers *timers_of(struct process *process)
{
    if (process->timers)
        return process->timers;
    struct process_timers *timers = process->timers = shared_alloc(sizeof *timers);
    const struct guest_clock real = {0}, cpu = {.process = process},
                             user = {.process = process, .user_only = true};

    signal_timer_init(&timers->intervals[ITIMER_REAL], process, &real,
                      signal_info(SIGALRM, SI_KERNEL));
    signal_timer_init(&timers->intervals[ITIMER_VIRTUAL], process, &user,
                      signal_info(SIGVTALRM, SI_KERNEL));
    signal_timer_init(&timers->intervals[ITIMER_PROF], process, &cpu,
                      signal_info(SIGPROF, SI_KERNEL));
    timer_init(&timers->cpu_limit, &cpu, exceed_cpu_limit);
    return timers;
}

struct timer *process_timers_interval(int which)
{
    return &timers_of(current->process)->intervals[which].timer;
}

struct signal_timer *process_timers_find(int id)
{
    return shared_map_find(&posix_timers, current->process->pid, id);
}

long process_timers_create(const struct guest_clock *clock, int signal, const union sigval *value,
                           struct thread *thread)
{
    struct process *process = current->process;
    struct process_timers *timers = timers_of(process);
    siginfo_t info = signal_info(signal, SI_TIMER);

    if (!signal_reserve_entry(process))
        return -EAGAIN;
    do {
        info.si_timerid = timers->next_id;
        timers->next_id = timers->next_id < INT_MAX ? timers->next_id + 1 : 0;
    } while (process_timers_find(info.si_timerid));
    if (value)
        info.si_value = *value;
    else
        info.si_int = info.si_timerid;

    struct signal_timer *timer = shared_alloc(sizeof *timer);

    signal_timer_init(timer, process, clock, info);
    timer->thread = thread ? thread_hold(thread) : NULL;
    list_append(&timers->posix, &timer->in_process);
    shared_map_set(&posix_timers, process->pid, info.si_timerid, timer);
    return info.si_timerid;
}

void process_timers_delete(struct signal_timer *timer)
{
    shared_map_set(&posix_timers, timer->process->pid, timer->entry.info.si_timerid, NULL);
    list_remove(&timer->in_process);
    signal_entry_withdraw(&timer->entry);
    signal_unreserve_entry();
    timer_destroy(&timer->timer);
    if (timer->thread)
        thread_release(timer->thread);
    shared_free(timer);
}

void process_timers_follow_limit(struct process *process)
{
    rlim_t seconds = process->limits[RLIMIT_CPU].rlim_cur;
    bool limited = seconds < NO_DEADLINE / NS_PER_SECOND;
    struct timer_setting setting = {limited ? MAX(seconds * NS_PER_SECOND, 1) : 0, 0};

    if (!process_has_ended(process) && (limited || process->timers))
        timer_set(&timers_of(process)->cpu_limit, setting, true);
}

void process_timers_exec(struct process *process)
{
    if (process->timers)
        LIST_FOR_EACH(struct signal_timer, timer, &process->timers->posix, in_process)
            process_timers_delete(timer);
}

void process_timers_free(struct process *process)
{
    struct process_timers *timers = process->timers;

    if (!timers)
        return;
    process_timers_exec(process);
    for (size_t i = 0; i < COUNT_OF(timers->intervals); i++) {
        signal_entry_withdraw(&timers->intervals[i].entry);
        timer_destroy(&timers->intervals[i].timer);
    }
    timer_destroy(&timers->cpu_limit);
    shared_free(timers);
    process->timers = NULL;
}
