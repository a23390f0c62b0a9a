#include "engine/linux/syscall.h"

#include <errno.h>
#include <fcntl.h>

#include "engine/io/descriptors.h"
#include "engine/io/digest.h"
#include "engine/linux/observe.h"
#include "engine/linux/prices.h"
#include "engine/linux/signal_delivery.h"
#include "engine/linux/table.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/probes/probes.h"
#include "engine/sched/activity.h"
#include "engine/task/process.h"

enum {
    HIGHEST_LIKELY_NUMBER = 600
};

const char *syscall_name(int number)
{
    return syscall_row(number) ? syscall_row(number)->name : NULL;
}

static long dispatch(const struct system_call *call)
{
    const struct syscall_row *row = syscall_row(call->number);

    /* Programs probe for debuggers and emulators with numbers that no kernel has. */
    if (!row && (unsigned)call->number > HIGHEST_LIKELY_NUMBER)
        return -ENOSYS;
    if (!row) {
        caveat(CAVEAT_UNKNOWN_SYSCALL,
               "system call %d is not modelled and failed with ENOSYS, so the program may not have "
               "done what it does natively; `steady time` runs it as it is",
               call->number);
        return -ENOSYS;
    }
    if (row->refusal)
        outcome_refuse("'%s' calls %s: %s", current->process->image->name, row->name, row->refusal);
    return row->handle ? row->handle(call->arguments) : -row->error;
}

/* Lines that several processes append to one log keep their order. */
bool syscall_is_local(const struct thread *thread)
{
    const struct system_call call = cpu_system_call(thread_cpu(thread));
    const struct syscall_row *row = syscall_row(call.number);

    if (!row || row->trait != CALL_LOCAL_ON_DISK)
        return row && row->trait == CALL_LOCAL;

    const struct file *file = descriptors_get(thread->descriptors, (int)call.arguments[0]);

    return file && file->device == MODEL_DISK_DEVICE &&
           (S_ISREG(file->mode) || S_ISDIR(file->mode)) && !(file->flags & O_APPEND);
}

static enum activity wait_kind_of(const struct syscall_row *row)
{
    enum call_trait trait = row ? row->trait : CALL_ORDINARY;

    return trait == CALL_FOR_LOCK    ? ACTIVITY_LOCK_WAIT
           : trait == CALL_FOR_CHILD ? ACTIVITY_CHILD_WAIT
           : trait == CALL_ASLEEP    ? ACTIVITY_ASLEEP
                                     : ACTIVITY_IO_WAIT;
}

void syscall_run(void)
{
    const struct system_call call = cpu_system_call(thread_cpu(current));
    bool is_observed = digest_is_on || settings->debug & DEBUG_SYSCALLS;

    current->schedule.syscall_number = call.number;
    current->schedule.wait_kind = wait_kind_of(syscall_row(call.number));
    if (UNLIKELY(is_observed))
        observe_call(&call);

    if (UNLIKELY(probes_model_cycles))
        activity_price(price_of_call(&call));

    long result = dispatch(&call);

    if (UNLIKELY(probes_model_cycles))
        activity_price(price_of_result(&call, result));
    if (UNLIKELY(is_observed))
        observe_result(&call, result);
    signal_finish_syscall(call.number, result);
}
