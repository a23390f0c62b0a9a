#include "engine/sched/quantum.h"

#include "engine/machine/model.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/shared.h"
#include "engine/sched/activity.h"
#include "engine/sched/host_process.h"
#include "engine/sched/spin.h"
#include "engine/sched/turn.h"

static RUN_SHARED uint64_t lease_end_ticks;
static RUN_SHARED const struct thread *lease_holder;

/* The last reading of the clock that may lie in memory which several address spaces map. */
static RUN_SHARED uint64_t mapped_reading_ticks;

bool threads_may_share_memory(const struct thread *one, const struct thread *other)
{
    const struct host_process *first = schedule_of(one)->host, *second = schedule_of(other)->host;

    return first == second || (first->shares_mappings && second->shares_mappings);
}

static uint64_t shared_quantum_ticks(const struct host_process *host, uint64_t ticks)
{
    uint64_t calm_ticks = ticks - MIN(ticks, host->met_ticks);

    return MAX(MIN(calm_ticks / MODEL_QUANTUM_SHARE, MODEL_SHARED_QUANTUM_TICKS),
               MODEL_SHORTEST_QUANTUM_TICKS);
}

void quantum_note_hand_over(const struct thread *thread, uint64_t ticks)
{
    for (struct core **core = busy_cores; core < busy_cores + busy_core_count; core++) {
        struct host_process *host = schedule_of((*core)->thread)->host;

        if (threads_may_share_memory(thread, (*core)->thread))
            host->met_ticks = MAX(host->met_ticks, ticks);
    }
}

/* A wait that is shorter than a quantum may be only the quantum's doing. */
void quantum_note_wake(const struct thread *waker, const struct thread *woken,
                       uint64_t waited_ticks)
{
    uint64_t ticks = schedule_of(waker)->core->ticks;
    uint64_t length = shared_quantum_ticks(schedule_of(waker)->host, ticks);

    if (waited_ticks < length && length > MODEL_CONTENDED_QUANTUM_TICKS &&
        threads_may_share_memory(waker, woken))
        quantum_note_hand_over(waker, ticks - MAX(length / 2, MODEL_CONTENDED_QUANTUM_TICKS) *
                                                  MODEL_QUANTUM_SHARE);
}

static uint64_t latest_shared_reading(void)
{
    return MAX(this_host->reading_ticks, this_host->shares_mappings ? mapped_reading_ticks : 0);
}

/* Threads that take turns on one core can spin for each other too. */
static uint64_t choose_length(const struct core *core, bool shares_memory)
{
    uint64_t length = shared_quantum_ticks(this_host, core->ticks);

    return shares_memory || (cores_queue_length() && length < MODEL_SHARED_QUANTUM_TICKS)
               ? length
               : MODEL_PRIVATE_QUANTUM_TICKS;
}

void quantum_begin(struct quantum *quantum)
{
    struct schedule *schedule = schedule_of(current);
    struct core *core = schedule->core;
    bool has_sibling = false, shares_memory = false;

    this_host->shares_mappings = code_watch_shares_memory();
    for (struct core **other = busy_cores; other < busy_cores + busy_core_count; other++) {
        has_sibling |= *other != core && schedule_of((*other)->thread)->host == this_host;
        shares_memory |= *other != core && threads_may_share_memory(current, (*other)->thread);
    }
    /* A thread that ran ahead while this one had no core may have left a later time in memory. */
    if (UNLIKELY(latest_shared_reading() > core->ticks))
        activity_spend_in_kernel(latest_shared_reading() - core->ticks);

    bool has_lease = lease_holder == current && core->ticks < lease_end_ticks && !has_sibling &&
                     busy_core_count > 1;
    uint64_t end = MIN(core->ticks + choose_length(core, shares_memory), clock_next_alarm_ticks());

    if (cores_queue_length())
        end = MIN(end, core->slice_end_ticks);
    if (has_lease && !this_host->shares_mappings)
        end = MIN(end, lease_end_ticks);
    *quantum = (struct quantum){
        .thread = current,
        .start_ticks = core->ticks,
        .budget_ticks = end - MIN(end, core->ticks),
        .is_alone = busy_core_count == 1,
        .shares_memory = shares_memory,
        .lease_end_ticks =
            has_lease && schedule->reading_ticks <= clock_ticks() ? lease_end_ticks : 0,
    };
}

static void note_reading(struct schedule *schedule, uint64_t ticks)
{
    schedule->reading_ticks = this_host->reading_ticks = ticks;
    if (this_host->shares_mappings)
        mapped_reading_ticks = MAX(mapped_reading_ticks, ticks);
}

void quantum_end(const struct quantum *quantum, const struct stop *stop, bool is_local,
                 uint64_t user_ticks, uint64_t system_ticks)
{
    struct schedule *schedule = schedule_of(quantum->thread);
    struct core *core = schedule->core;
    uint64_t end = quantum->start_ticks + user_ticks + system_ticks;
    bool is_local_call = is_local && stop->reason == STOP_SYSCALL;

    if (stop->reading_ticks)
        note_reading(schedule, stop->reading_ticks);
    if (!quantum->is_alone && !stop->only_spun && !quantum->has_flown)
        spin_nudge_others(quantum->thread, quantum->start_ticks + 1 + user_ticks / 2);
    if (stop->reason != STOP_SPINNING || !quantum->has_flown)
        core->nudged_ticks = stop->reason == STOP_SPINNING ? UINT64_MAX : 0;
    if (!quantum->lease_end_ticks)
        schedule->usual_quantum_ticks = (schedule->usual_quantum_ticks + user_ticks) / 2;
    if (!is_local_call || end > quantum->lease_end_ticks || stop->reading_ticks) {
        /* What it sends must not arrive before the time that it may have read. */
        core->due_ticks = is_local && !quantum->is_alone && !quantum->shares_memory
                              ? MAX(quantum->start_ticks, schedule->reading_ticks)
                              : end;
        core->owed_user_ticks = user_ticks;
        core->owed_system_ticks = system_ticks;
        if (quantum->has_flown) {
            host_serve_visits();
            current = quantum->thread;
        }
        turn_await();
        core->owed_user_ticks = core->owed_system_ticks = 0;
        lease_holder = stop->reason == STOP_SYSCALL ? current : NULL;
        lease_end_ticks = MIN(core->due_ticks + MODEL_LEASE_TICKS, clock_next_alarm_ticks());
    }
    core_charge(core, user_ticks, system_ticks);
}
