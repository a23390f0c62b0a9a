#include "engine/sched/activity.h"

#include "engine/machine/settings.h"
#include "engine/probes/probes.h"
#include "engine/sched/cores.h"

void activity_change(struct thread *thread, enum activity next, uint64_t ticks)
{
    struct schedule *schedule = schedule_of(thread);
    uint64_t start = schedule->activity_ticks;

    if (ticks > start && schedule->row) {
        if (schedule->activity == ACTIVITY_CORE_WAIT)
            schedule->queued_ticks += ticks - start;
        if (schedule->activity > ACTIVITY_SPINNING)
            probes_charge(schedule->row, counter_of_activity(schedule->activity), ticks - start);
        if (UNLIKELY(probes_active))
            probes_note_activity(schedule->row, schedule->activity, schedule->last_core,
                                 clock_elapsed_ns_at(start), clock_elapsed_ns_at(ticks));
    }
    schedule->activity = next;
    schedule->activity_ticks = MAX(start, ticks);
}

/* In whole nanoseconds, so that user and system time add up to the task's. */
void activity_spend_in_kernel(uint64_t ticks)
{
    ticks = ALIGN_UP(ticks, ENGINE_TICKS_PER_NS);
    probes_charge(schedule_of(current)->row, COUNTER_KERNEL_TICKS, ticks);
    core_charge(schedule_of(current)->core, 0, ticks);
}

void activity_spend_spinning(uint64_t ticks)
{
    probes_charge(schedule_of(current)->row, COUNTER_SPIN_TIME, ticks);
    core_charge(schedule_of(current)->core, ticks, 0);
}

void activity_price(uint64_t kernel_cycles)
{
    if (LIKELY(!probes_model_cycles))
        return;
    probes_charge(schedule_of(current)->row, COUNTER_KERNEL_CYCLES, kernel_cycles);
    if (probes_drive_clock)
        core_charge(schedule_of(current)->core, 0, kernel_cycles << settings->half_speed);
}
