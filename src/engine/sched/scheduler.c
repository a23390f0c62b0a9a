#include "engine/sched/scheduler.h"

#include <errno.h>

#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/prices.h"
#include "engine/memory/residence.h"
#include "engine/memory/shared.h"
#include "engine/memory/space.h"
#include "engine/probes/probes.h"
#include "engine/sched/activity.h"
#include "engine/sched/context.h"
#include "engine/sched/flight.h"
#include "engine/sched/host_process.h"
#include "engine/sched/outside.h"
#include "engine/sched/quantum.h"
#include "engine/sched/spin.h"
#include "engine/sched/turn.h"

/* What the thread that has just moved to an empty address space does first. */
static RUN_SHARED void (*begin_in_space)(void *argument);
static RUN_SHARED void *begin_argument;

/* Until when the current thread holds back for one that it has woken, or 0. */
static RUN_SHARED uint64_t head_start_ticks;

static struct scheduler_hooks hooks;

struct cpu *thread_cpu(const struct thread *thread)
{
    return (struct cpu *)schedule_of(thread)->context->cpu;
}

bool scheduler_is_alone(void)
{
    return busy_core_count == 1 && !cores_queue_length() &&
           clock_next_alarm_ticks() == UINT64_MAX && !outside_is_watched();
}

uint64_t scheduler_user_ticks(const struct thread *thread)
{
    const struct core *core = schedule_of(thread)->core;
    uint64_t begun_ticks = core && clock_ticks() > core->ticks ? clock_ticks() - core->ticks : 0;

    return schedule_of(thread)->user_ticks +
           (begun_ticks ? MIN(begun_ticks, core->owed_user_ticks) : 0);
}

static uint64_t event_ticks(void)
{
    return acting_core ? acting_core->ticks : clock_ticks();
}

/* Now and then the thread runs before its waker goes on. Otherwise one that offers a lock, and
 * takes it back before it next waits, would starve the other for ever. */
static void make_runnable(struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);
    bool goes_first = cores_draw(MODEL_QUEUE_JUMP_ODDS) == 0;

    if (acting_core)
        activity_price(KERNEL_WAKE_CYCLES);
    activity_change(thread, ACTIVITY_CORE_WAIT, event_ticks());
    schedule->ready_ticks =
        MAX(schedule->ready_ticks, event_ticks() + (acting_core ? MODEL_WAKE_TICKS : 0));
    cores_admit(thread, goes_first);
    if (!schedule->core)
        spin_nudge_others(NULL, schedule->ready_ticks);
    else if (goes_first && acting_core && threads_may_share_memory(current, thread))
        head_start_ticks = schedule->ready_ticks + 1;
}

/* For the current thread, once it has a core again. */
static void take_up_core(void)
{
    struct schedule *schedule = schedule_of(current);

    activity_change(current, ACTIVITY_RUNNING, schedule->core->ticks);
    schedule->last_core = schedule->core - cores;
}

static void give_up_core(enum activity next)
{
    uint64_t ticks = schedule_of(current)->core->ticks;

    activity_change(current, next, ticks);
    spin_nudge_others(current, ticks);
    cores_dismiss(current);
    head_start_ticks = 0;
    acting_core = NULL;
    if (UNLIKELY(outside_is_watched()))
        outside_poll(0);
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
    take_up_core();
    schedule_of(current)->begin();
    hooks.run();
}

long scheduler_start_thread(struct thread *child, const uint64_t *affinity, void (*begin)(void))
{
    *schedule_of(child) = (struct schedule){
        .context = context_create(enter_new_thread), .begin = begin, .affinity = affinity};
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
    residence_before_fork();

    struct host_process *host = host_fork();

    if (host == this_host) {
        context_destroy_all_but(schedule_of(current)->context);
        space_drop_not_inherited();
        residence_enter_child();
        turn_resume_current(); /* for good: this stack is the parent's */
    }
    leave_host(child);
    if (!host) {
        cores_dismiss(child);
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
    turn_resume_current();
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
    turn_follow_current();
    CHECK(false, "a thread came back from another address space");
}

void scheduler_start(struct thread *first, const uint64_t *affinity, void (*begin)(void *argument),
                     const struct scheduler_hooks *given)
{
    hooks = *given;
    cores_init();
    turn_init(&hooks);
    hosts_init(begin_empty_host);
    flights_init();
    current = first;
    schedule_of(first)->affinity = affinity;
    cores_admit(first, false);
    acting_core = schedule_of(first)->core;
    take_up_core();
    move_to_empty_host(begin, NULL, false);
    host_give_baton(schedule_of(first)->host);
}

void scheduler_exit_thread(void (*release)(struct thread *thread))
{
    give_up_core(ACTIVITY_ASLEEP);
    leave_host(current);
    probes_end_row(schedule_of(current)->row);
    schedule_of(current)->host = NULL;
    if (release)
        release(current);
    turn_leave();
}

static void end_wait(struct thread *thread, long result)
{
    struct schedule *schedule = schedule_of(thread);

    if (!schedule->waits_for)
        return;
    if (result == -ETIMEDOUT)
        schedule->activity = ACTIVITY_ASLEEP;
    else if (acting_core && schedule->activity == ACTIVITY_LOCK_WAIT)
        quantum_note_wake(current, thread,
                          event_ticks() - MIN(event_ticks(), schedule->activity_ticks));
    schedule->waits_for = NULL;
    schedule->wait_result = result;
    alarm_cancel(&schedule->timeout);
    make_runnable(thread);
}

static void time_out(struct alarm *alarm)
{
    end_wait((struct thread *)CONTAINER_OF(alarm, struct schedule, timeout), -ETIMEDOUT);
}

long scheduler_block(int64_t deadline_ns, const char *what, bool interruptible)
{
    struct schedule *schedule = schedule_of(current);

    schedule->waits_for = what;
    schedule->interruptible = interruptible;
    schedule->switches++;
    activity_price(KERNEL_SWITCH_CYCLES);
    probes_count(schedule->row, COUNTER_CONTEXT_SWITCHES, 1);
    if (deadline_ns != NO_DEADLINE)
        alarm_set(&schedule->timeout, deadline_ns, time_out);
    give_up_core(schedule->wait_kind);
    turn_await();
    take_up_core();
    return schedule->wait_result;
}

void scheduler_wake(struct thread *thread)
{
    end_wait(thread, 0);
}

void scheduler_interrupt(struct thread *thread, bool fatal)
{
    spin_nudge(thread, event_ticks());
    if (fatal || schedule_of(thread)->interruptible)
        end_wait(thread, -ERESTARTSYS);
}

static void preempt(void)
{
    schedule_of(current)->preemptions++;
    activity_price(KERNEL_SWITCH_CYCLES);
    probes_count(schedule_of(current)->row, COUNTER_CONTEXT_SWITCHES, 1);
    give_up_core(ACTIVITY_CORE_WAIT);
    cores_admit(current, false);
    spin_nudge_others(NULL, schedule_of(current)->ready_ticks);
    turn_await();
    take_up_core();
}

void scheduler_yield(void)
{
    if (core_is_wanted(schedule_of(current)->core))
        preempt();
}

uint64_t scheduler_signal_delay(void)
{
    return cores_draw(MODEL_SIGNAL_DELAY + 1);
}

static void give_head_start(struct core *core)
{
    activity_spend_in_kernel(head_start_ticks - MIN(head_start_ticks, core->ticks));
    head_start_ticks = 0;
    core->due_ticks = core->ticks;
    turn_await();
}

static void end_slice(struct core *core)
{
    if (core->slice_end_ticks) {
        scheduler_note_progress();
        host_note_long_turn();
    }
    if (UNLIKELY(outside_is_watched()))
        outside_poll(0);
    if (core_is_wanted(core))
        preempt();
    else
        core_start_slice(core);
}

void scheduler_tick(void)
{
    struct core *core = schedule_of(current)->core;

    if (UNLIKELY(outside_take_alert()))
        hooks.alert();
    if (UNLIKELY(head_start_ticks))
        give_head_start(core);
    if (UNLIKELY(!core_suits(core, current)))
        preempt();
    else if (core->ticks >= core->slice_end_ticks)
        end_slice(core);
}

/* Every quantum that has begun is counted, so the run lasts until the last has ended. */
void scheduler_finish(void)
{
    for (const struct core *core = cores; core < cores + ENGINE_MAX_CORES; core++)
        clock_advance_to(core->ticks +
                         (core->is_parked ? 0 : core->owed_user_ticks + core->owed_system_ticks));
}

void scheduler_finish_thread(struct thread *thread)
{
    const struct core *core = schedule_of(thread)->core;

    if (core && core->is_parked)
        probes_charge(schedule_of(thread)->row, COUNTER_SPIN_TIME, clock_ticks() - core->ticks);
    activity_change(thread, ACTIVITY_ASLEEP,
                    core && !core->is_parked
                        ? core->ticks + core->owed_user_ticks + core->owed_system_ticks
                        : clock_ticks());
}
