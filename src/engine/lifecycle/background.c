#include "engine/lifecycle/background.h"

#include <stdio.h>
#include <string.h>

#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/memory/shared.h"
#include "engine/sched/flight.h"
#include "engine/task/family.h"

static RUN_SHARED struct alarm time_limit;
static RUN_SHARED int first_status;

static void reach_limit(struct alarm *alarm)
{
    (void)alarm;
    background_cut_off();
}

void background_begin(int wait_status)
{
    first_status = wait_status;
    alarm_set(&time_limit, clock_deadline_after(MODEL_BACKGROUND_NS), reach_limit);
    scheduler_end_when_idle();
}

void background_cut_off(void)
{
    char *names = outcome->cut_off;

    flights_land_all();
    LIST_FOR_EACH(struct process, process, process_list(), in_run) {
        size_t used = strlen(names), room = sizeof outcome->cut_off - used;

        if (process_has_ended(process))
            continue;
        if (room < sizeof process->image->name + 2 * strlen(", and more")) {
            snprintf(names + used, room, ", and more");
            break;
        }
        snprintf(names + used, room, "%s%s (%d)", used ? ", " : "", process->image->name,
                 process->pid);
    }
    outcome_end(END_EXITED, first_status);
}
