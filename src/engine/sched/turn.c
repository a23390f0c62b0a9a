#include "engine/sched/turn.h"

#include <unistd.h>

#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/sched/context.h"
#include "engine/sched/host_process.h"
#include "engine/sched/outside.h"

RUN_SHARED struct thread *current;
RUN_SHARED struct core *acting_core;

static RUN_SHARED bool ends_when_idle;
static RUN_SHARED uint64_t jumps_without_progress;
static RUN_SHARED int64_t first_jump_ns;
static const struct scheduler_hooks *hooks;

void turn_init(const struct scheduler_hooks *given)
{
    hooks = given;
}

void scheduler_end_when_idle(void)
{
    ends_when_idle = true;
}

void scheduler_note_progress(void)
{
    jumps_without_progress = 0;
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

/* Gives the time to which the clock may jump. */
static uint64_t pass_idle_time(uint64_t alarm_ticks)
{
    uint64_t now = clock_ticks();

    if (outside_take_alert()) {
        hooks->alert();
        return now;
    }
    if (ends_when_idle)
        hooks->end();
    if (outside_is_watched()) {
        int64_t timeout_ns = (int64_t)((alarm_ticks - now) / MODEL_TICKS_PER_NS + 1);

        return now + outside_poll(alarm_ticks == UINT64_MAX ? NO_DEADLINE : timeout_ns) *
                         MODEL_TICKS_PER_NS;
    }
    if (alarm_ticks == UINT64_MAX) {
        outcome_explain("deadlock: every thread waits, and no timer is set");
        outcome_end(END_DEADLOCK, 0);
    }
    if (jump_shows_hang()) {
        outcome_explain(
            "deadlock: every thread waits, and %lu timers in a row led to no output, no "
            "new process and no real work",
            jumps_without_progress - 1);
        outcome_end(END_DEADLOCK, 0);
    }
    return alarm_ticks;
}

static struct core *first_due(void)
{
    struct core *first = NULL;

    for (struct core **core = busy_cores; core < busy_cores + busy_core_count; core++)
        if (!first || (*core)->due_ticks < first->due_ticks ||
            ((*core)->due_ticks == first->due_ticks && *core < first))
            first = *core;
    return first;
}

static void choose_next(void)
{
    acting_core = NULL;
    for (;;) {
        struct core *first = first_due();
        uint64_t alarm_ticks = clock_next_alarm_ticks();

        if (first && first->due_ticks < alarm_ticks) {
            clock_advance_to(first->due_ticks);
            acting_core = first;
            current = first->thread;
            return;
        }
        clock_advance_to(first || alarm_ticks <= clock_ticks() ? alarm_ticks
                                                               : pass_idle_time(alarm_ticks));
        clock_ring_due_alarms();
    }
}

bool turn_choose_other_core(void)
{
    const struct core *first = first_due();

    if (first->thread == current || first->due_ticks >= clock_next_alarm_ticks())
        return false;
    choose_next();
    return true;
}

void turn_resume_current(void)
{
    hooks->resume(current);
    context_switch(schedule_of(current)->context);
}

void turn_follow_current(void)
{
    struct host_process *host = schedule_of(current)->host;

    if (host != this_host) {
        bool ends = this_host->thread_count == 0;

        if (ends)
            shared_free(this_host);
        host_give_baton(host);
        if (ends)
            _exit(0);
        host_await_baton();
    }
    turn_resume_current();
}

void turn_await(void)
{
    const struct thread *waiting = current;

    choose_next();
    if (current != waiting)
        turn_follow_current();
}

void turn_leave(void)
{
    choose_next();
    turn_follow_current();
    CHECK(false, "a thread ran after its exit");
}
