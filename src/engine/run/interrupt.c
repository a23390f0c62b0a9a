#include "engine/run/interrupt.h"

#include "engine/machine/model.h"
#include "engine/machine/settings.h"
#include "engine/memory/shared.h"
#include "engine/sched/outside.h"
#include "engine/task/signal.h"

static RUN_SHARED int posted_signal;

void interrupt_init(void)
{
    if (settings->real_trees[0])
        outside_allow_alerts();
}

void interrupt_post(int signal)
{
    posted_signal = signal;
    outside_alert();
}

/* As from a terminal, to the group in which the run started. */
void interrupt_deliver(void)
{
    siginfo_t info = signal_info(posted_signal, SI_KERNEL);
    struct process *first = LIST_FIRST_ITEM(process_list(), struct process, in_run);

    if (first && first->group_id != MODEL_PARENT_PID)
        signal_send_to_group(first->group_id, &info);
    signal_send_to_group(MODEL_PARENT_PID, &info);
}
