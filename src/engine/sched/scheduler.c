#include "engine/sched/scheduler.h"

#include <errno.h>
#include <unistd.h>

#include "base/random.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/memory/space.h"
#include "engine/probes/probes.h"
#include "engine/sched/context.h"
#include "engine/sched/host_process.h"
#include "engine/sched/outside.h"

enum {
    SCHEDULE_STREAM = 102
};

RUN_SHARED struct thread *current;

static RUN_SHARED struct list run_queue;
static RUN_SHARED struct random choices;
static RUN_SHARED uint64_t slice_end_ticks;
static RUN_SHARED bool slice_is_cut, ends_when_idle;
static RUN_SHARED uint64_t jumps_without_progress;
static RUN_SHARED int64_t first_jump_ns;

/* What the thread that has just moved to an empty address space does first. */
static RUN_SHARED void (*begin_in_space)(void *argument);
static RUN_SHARED void *begin_argument;

static struct scheduler_hooks hooks;

struct cpu *thread_cpu(const struct thread *thread)
{
    return (struct cpu *)schedule_of(thread)->context->cpu;
}

bool scheduler_shares_memory(const struct thread *one, const struct thread *other)
{
    return schedule_of(one)->host == schedule_of(other)->host;
}

void scheduler_end_when_idle(void)
{
    ends_when_idle = true;
}

bool scheduler_is_alone(void)
{
    return list_is_empty(&run_queue) && clock_ticks_to_next_alarm() == UINT64_MAX &&
           !outside_is_watched();
}

void scheduler_note_progress(void)
{
    jumps_without_progress = 0;
}

/* Now and then the thread runs at once, as it would on another core. Otherwise one that offers a
 * lock and takes it back before it next waits would starve the other for ever. */
static void make_runnable(struct thread *thread)
{
    bool jumps_queue = random_below(&choices, MODEL_QUEUE_JUMP_ODDS) == 0;

    list_insert(&run_queue, jumps_queue ? run_queue.first : NULL,
                &schedule_of(thread)->in_run_queue);
    slice_is_cut = slice_is_cut || jumps_queue;
}

static void start_slice(void)
{
    slice_is_cut = false;
    slice_end_ticks =
        clock_ticks() + MODEL_SLICE_TICKS + random_below(&choices, MODEL_SLICE_SPREAD_TICKS);
}

/* Jumps alone do not tell: a few dozen threads that poll make that many in a second. */
static bool jump_shows_hang(void)
{
    if (jumps_without_progress++ == 0)
        first_jump_ns = clock_monotonic_ns();
    if (clock_monotonic_ns() - first_jump_ns < MODEL_IDLE_S * NS_PER_SECOND)
        return jumps_without_progress > MODEL_RAPID_IDLE_JUMP_LIMIT;
    return jumps_without_progress > MODEL_IDLE_JUMP_LIMIT;
}

static void pass_idle_time(void)
{
    uint64_t ticks = clock_ticks_to_next_alarm();

    if (outside_take_alert()) {
        hooks.alert();
        return;
    }
    if (ends_when_idle)
        hooks.end();
    if (outside_is_watched()) {
        int64_t timeout_ns =
            ticks == UINT64_MAX ? NO_DEADLINE : (int64_t)(ticks / MODEL_TICKS_PER_NS + 1);

        ticks = outside_poll(timeout_ns) * MODEL_TICKS_PER_NS;
    } else if (ticks == UINT64_MAX) {
        outcome_explain("deadlock: every thread waits, and no timer is set");
        outcome_end(END_DEADLOCK, 0);
    } else if (jump_shows_hang()) {
        outcome_explain(
            "deadlock: every thread waits, and %lu timers in a row led to no output, no "
            "new process and no real work",
            jumps_without_progress - 1);
        outcome_end(END_DEADLOCK, 0);
    }
    clock_advance(ticks);
    clock_ring_due_alarms();
}

static struct thread *take_next(void)
{
    if (outside_is_watched())
        outside_poll(0);
    clock_ring_due_alarms();
    while (list_is_empty(&run_queue))
        pass_idle_time();

    struct thread *next =
        (struct thread *)LIST_FIRST_ITEM(&run_queue, struct schedule, in_run_queue);
    list_remove(&schedule_of(next)->in_run_queue);
    start_slice();
    return next;
}

/* With the baton, and `current` a thread of this process. */
static void resume_current(void)
{
    hooks.resume(current);
    context_switch(schedule_of(current)->context);
}

static void switch_to(struct thread *next)
{
    current = next;
    if (schedule_of(next)->host != this_host) {
        bool ends = this_host->thread_count == 0;

        if (ends)
            shared_free(this_host);
        host_give_baton(schedule_of(next)->host);
        if (ends)
            _exit(0);
        host_await_baton();
    }
    resume_current();
}

static void join_host(struct thread *thread, struct host_process *host)
{
    schedule_of(thread)->host = host;
    host->thread_count++;
}

static void leave_host(struct thread *thread)
{
    context_destroy(schedule_of(thread)->context);
    this_host->thread_count--;
}

static void enter_new_thread(void)
{
    schedule_of(current)->begin();
    hooks.run();
}

long scheduler_start_thread(struct thread *child, void (*begin)(void))
{
    *schedule_of(child) =
        (struct schedule){.context = context_create(enter_new_thread), .begin = begin};
    if (!schedule_of(child)->context) {
        caveat(CAVEAT_HOST_LIMIT,
               "the host had no room for another thread; raise vm.max_map_count, or free memory");
        return -EAGAIN;
    }
    cpu_copy(thread_cpu(child), thread_cpu(current));
    join_host(child, this_host);
    make_runnable(child);
    return 0;
}

long scheduler_fork(struct thread *child)
{
    struct host_process *host = host_fork();

    if (host == this_host) {
        context_destroy_all_but(schedule_of(current)->context);
        space_drop_not_inherited();
        resume_current(); /* for good: this stack is the parent's */
    }
    leave_host(child);
    if (!host) {
        list_remove(&schedule_of(child)->in_run_queue);
        caveat(CAVEAT_HOST_LIMIT,
               "the host refused to start a process; raise `ulimit -u`, or free memory");
        return -EAGAIN;
    }
    join_host(child, host);
    scheduler_note_progress();
    return 0;
}

static void enter_new_space(void)
{
    begin_in_space(begin_argument);
    hooks.run();
}

static void begin_empty_host(void)
{
    schedule_of(current)->context = context_create(enter_new_space);
    if (!schedule_of(current)->context)
        die_errno("cannot make a stack");
    resume_current();
}

static void move_to_empty_host(void (*begin)(void *argument), void *argument, bool expect_more)
{
    struct host_process *host = host_take_empty(expect_more);

    if (!host)
        die("too many host processes");
    begin_in_space = begin;
    begin_argument = argument;
    join_host(current, host);
}

void scheduler_replace_space(void (*begin)(void *argument), void *argument)
{
    leave_host(current);
    move_to_empty_host(begin, argument, true);
    switch_to(current);
    CHECK(false, "a thread came back from another address space");
}

void scheduler_start(struct thread *first, void (*begin)(void *argument),
                     const struct scheduler_hooks *given)
{
    choices = random_from_seed(settings->seed, SCHEDULE_STREAM);
    hooks = *given;
    hosts_init(begin_empty_host);
    current = first;
    start_slice();
    move_to_empty_host(begin, NULL, false);
    host_give_baton(schedule_of(first)->host);
}

void scheduler_exit_thread(void (*release)(struct thread *thread))
{
    leave_host(current);
    probes_end_row(schedule_of(current)->row);
    schedule_of(current)->host = NULL;
    if (release)
        release(current);
    switch_to(take_next());
    CHECK(false, "a thread ran after its exit");
}

static void end_wait(struct thread *thread, long result)
{
    if (!schedule_of(thread)->waits_for)
        return;
    schedule_of(thread)->waits_for = NULL;
    schedule_of(thread)->wait_result = result;
    alarm_cancel(&schedule_of(thread)->timeout);
    make_runnable(thread);
}

static void time_out(struct alarm *alarm)
{
    end_wait((struct thread *)CONTAINER_OF(alarm, struct schedule, timeout), -ETIMEDOUT);
}

/* The guest sees its own count, which a region must not change. */
static void count_switch(void)
{
    schedule_of(current)->switches++;
    probes_count(schedule_of(current)->row, COUNTER_CONTEXT_SWITCHES, 1);
}

long scheduler_block(int64_t deadline_ns, const char *what, bool interruptible)
{
    struct schedule *schedule = schedule_of(current);

    schedule->waits_for = what;
    schedule->interruptible = interruptible;
    if (deadline_ns != NO_DEADLINE)
        alarm_set(&schedule->timeout, deadline_ns, time_out);
    count_switch();
    switch_to(take_next());
    return schedule->wait_result;
}

void scheduler_wake(struct thread *thread)
{
    end_wait(thread, 0);
}

void scheduler_interrupt(struct thread *thread, bool fatal)
{
    if (fatal || schedule_of(thread)->interruptible)
        end_wait(thread, -ERESTARTSYS);
}

void scheduler_yield(void)
{
    clock_ring_due_alarms();
    list_append(&run_queue, &schedule_of(current)->in_run_queue);

    struct thread *next = take_next();
    if (next != current) {
        count_switch();
        switch_to(next);
    }
}

uint64_t scheduler_budget(void)
{
    uint64_t now = clock_ticks(), to_alarm = clock_ticks_to_next_alarm();

    return now < slice_end_ticks && !slice_is_cut ? MIN(slice_end_ticks - now, to_alarm) : 0;
}

void scheduler_charge(uint64_t user_ticks, uint64_t system_ticks)
{
    user_ticks <<= settings->half_speed;
    system_ticks <<= settings->half_speed;
    schedule_of(current)->user_ticks += user_ticks;
    schedule_of(current)->system_ticks += system_ticks;
    clock_advance(user_ticks + system_ticks);
}

uint64_t scheduler_signal_delay(void)
{
    return random_below(&choices, MODEL_SIGNAL_DELAY + 1);
}

void scheduler_tick(void)
{
    if (UNLIKELY(outside_take_alert()))
        hooks.alert();
    clock_ring_due_alarms();
    if (clock_ticks() >= slice_end_ticks) {
        scheduler_note_progress();
        host_note_long_turn();
        scheduler_yield();
    } else if (slice_is_cut) {
        scheduler_yield();
    }
}
