#include "engine/sched/flight.h"

#include "engine/machine/settings.h"
#include "engine/memory/backing.h"
#include "engine/memory/shared.h"
#include "engine/probes/probes.h"
#include "engine/sched/host_process.h"
#include "engine/sched/turn.h"

/* Waking another of the host's cores costs as much as this many instructions. */
#define WORTHWHILE_TICKS 150000

static RUN_SHARED uint32_t airborne_count;
static RUN_SHARED bool is_allowed;

/* All processes share the probes' one log, and a whole digest has the run's count at each call. */
void flights_init(void)
{
    is_allowed = (hosts_have_several_cores() || settings->debug & DEBUG_FLIGHTS) &&
                 (!settings->digest_fd || settings->digest_only_names_maps) &&
                 !(settings->debug & DEBUG_SYSCALLS);
    backings_init(flights_land_all);
}

bool flights_are_airborne(void)
{
    return airborne_count;
}

bool flight_take_off(const struct quantum *quantum)
{
    const struct schedule *schedule = schedule_of(quantum->thread);
    struct core *core = schedule->core;
    bool looks_long = MIN(schedule->usual_quantum_ticks, quantum->budget_ticks) >= WORTHWHILE_TICKS;

    if (!is_allowed || probes_active || quantum->is_alone || quantum->shares_memory ||
        quantum->lease_end_ticks || this_host->shares_mappings ||
        !(looks_long || settings->debug & DEBUG_FLIGHTS))
        return false;
    core->due_ticks = quantum->start_ticks;
    if (!turn_choose_other_core())
        return false;
    core->is_flying = true;
    core->nudged_ticks = UINT64_MAX; /* in case it turns out to spin */
    airborne_count++;
    hosts_spread_out();
    host_give_baton(schedule_of(current)->host);
    return true;
}

void flight_land(const struct quantum *quantum)
{
    host_take_baton();
    schedule_of(quantum->thread)->core->is_flying = false;
    airborne_count--;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

void flights_land_all(void)
{
    for (uint32_t i = 0; airborne_count; i++)
        if (busy_cores[i]->is_flying)
            host_visit(schedule_of(busy_cores[i]->thread)->host, do_nothing, NULL);
}

void flights_forbid(void)
{
    flights_land_all();
    is_allowed = false;
}
