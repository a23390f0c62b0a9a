#include "engine/sched/spin.h"

#include "engine/machine/model.h"
#include "engine/memory/shared.h"
#include "engine/sched/activity.h"
#include "engine/sched/quantum.h"
#include "engine/sched/turn.h"

static uint64_t own_ticks(void)
{
    return schedule_of(current)->core->ticks;
}

/* Otherwise the loop waits for nothing, and only measures out a delay. */
static bool could_be_waiting(void)
{
    return !scheduler_is_alone();
}

static void stop_spinning(struct spin *spin)
{
    if (spin->is_certain || spin->turned_ticks - spin->began_ticks > MODEL_SHORTEST_QUANTUM_TICKS)
        quantum_note_hand_over(current, spin->turned_ticks);
    if (schedule_of(current)->activity == ACTIVITY_SPINNING)
        activity_change(current, ACTIVITY_RUNNING, spin->turned_ticks);
    spin->began_ticks = spin->turned_ticks = 0;
    spin->is_certain = false;
}

void spin_note_work(void)
{
    struct spin *spin = &schedule_of(current)->spin;

    if (UNLIKELY(spin->began_ticks) &&
        (spin->is_certain || own_ticks() - spin->turned_ticks > MODEL_SPIN_GAP_TICKS))
        stop_spinning(spin);
    spin->is_suspect = false;
}

/* Gives how long the thread has spun. */
static uint64_t begin_turn(struct spin *spin)
{
    spin->began_ticks = spin->began_ticks ?: own_ticks();
    if (schedule_of(current)->activity != ACTIVITY_SPINNING &&
        (spin->is_certain || own_ticks() - spin->began_ticks > MODEL_SHORTEST_QUANTUM_TICKS))
        activity_change(current, ACTIVITY_SPINNING, own_ticks());
    return own_ticks() - spin->began_ticks;
}

static void end_turn(struct spin *spin, uint64_t ticks)
{
    activity_spend_spinning(ticks);
    scheduler_yield();
    spin->turned_ticks = own_ticks();
}

static bool ends_alike(struct spin *spin, uint64_t address, uint64_t state)
{
    bool is_alike = state == spin->last_state || address == spin->known_address;

    spin->last_state = state;
    return is_alike;
}

void spin_note_turn(uint64_t address, uint64_t state)
{
    struct spin *spin = &schedule_of(current)->spin;

    spin_note_work();

    uint64_t spun_ticks = could_be_waiting() ? begin_turn(spin) : 0;

    spin->is_suspect = spun_ticks && state && ends_alike(spin, address, state) &&
                       spin->waited++ % (spin->patience ?: 1) == 0;
    spin->patience =
        MIN(spin->patience + spin->is_suspect, MODEL_SPIN_PATIENCE * MODEL_SPIN_PATIENCE);
    end_turn(spin,
             MODEL_PAUSE_TICKS + MIN(spun_ticks / MODEL_SPIN_SHARE, MODEL_LONGEST_TURN_TICKS));
}

bool spin_deserves_look(struct thread *thread, uint64_t address, uint64_t state)
{
    struct spin *spin = &schedule_of(thread)->spin;

    if (!ends_alike(spin, address, state) && ++spin->waited <= spin->patience)
        return false;
    spin->waited = 0;
    spin->patience = MIN(2 * spin->patience + 1, MODEL_SPIN_PATIENCE);
    return true;
}

/* Gives how long that was. */
static uint64_t park(struct core *core)
{
    core->is_parked = true;
    core->due_ticks = MAX(
        MIN(MIN(core->ticks + MODEL_PARKED_TICKS, core->nudged_ticks), clock_next_alarm_ticks()),
        core->ticks);
    core->owed_user_ticks = MODEL_PARKED_TICKS;
    turn_await();
    core->owed_user_ticks = 0;
    core->is_parked = false;
    return core->due_ticks - core->ticks;
}

void spin_note_idle_turn(uint64_t address)
{
    struct schedule *schedule = schedule_of(current);
    struct spin *spin = &schedule->spin;

    spin->is_certain = true;
    spin->is_suspect = could_be_waiting();
    spin->known_address = address;
    spin->patience = spin->waited = 0;

    uint64_t spun_ticks = begin_turn(spin);

    if (core_is_wanted(schedule->core) || schedule->attention)
        end_turn(spin, MODEL_PAUSE_TICKS +
                           MIN(spun_ticks / MODEL_IDLE_SPIN_SHARE, MODEL_LONGEST_TURN_TICKS));
    else
        end_turn(spin, park(schedule->core));
}

void spin_nudge(struct thread *thread, uint64_t ticks)
{
    struct core *core = schedule_of(thread)->core;

    if (!core || !core->nudged_ticks)
        return;
    core->nudged_ticks = MIN(core->nudged_ticks, MAX(ticks, clock_ticks()));
    if (core->is_parked)
        core->due_ticks = MIN(core->due_ticks, MAX(core->nudged_ticks, core->ticks));
}

void spin_nudge_others(const struct thread *thread, uint64_t ticks)
{
    for (uint32_t i = 0; i < busy_core_count; i++)
        if (busy_cores[i]->nudged_ticks &&
            (!thread || threads_may_share_memory(thread, busy_cores[i]->thread)))
            spin_nudge(busy_cores[i]->thread, ticks);
}
