#include "engine/linux/syscall.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/io/digest.h"
#include "engine/linux/numbers.h"
#include "engine/linux/signal_delivery.h"
#include "engine/linux/syscall_digest.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/task/rows.h"

/* Each handler declares only its own arguments, with their own types. They arrive in the same
 * registers as six words would, and a narrower one ignores the upper bits, as in the kernel. */
typedef long handler(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);

#define FAMILY(title)
#define HOST EMULATED

#define EMULATED(name, note) handler sys_##name;
#define REFUSED(name, error, note)
#define UNSUPPORTED(name, note)
#include "engine/linux/syscalls.def"
#undef EMULATED
#undef REFUSED
#undef UNSUPPORTED

static const struct row {
    const char *name;
    handler *handle;
    int error;
    const char *refusal;
} ROWS[] = {
#define EMULATED(name, note) [__NR_##name] = {#name, sys_##name, 0, NULL},
#define REFUSED(name, error, note) [__NR_##name] = {#name, NULL, error, NULL},
#define UNSUPPORTED(name, note) [__NR_##name] = {#name, NULL, 0, note},
#include "engine/linux/syscalls.def"
};

const char *syscall_name(int number)
{
    return (size_t)number < COUNT_OF(ROWS) ? ROWS[number].name : NULL;
}

static long dispatch(int number, const uint64_t *regs)
{
    if (!syscall_name(number)) {
        caveat("unknown-syscall",
               "system call %d is not modelled and failed with ENOSYS, so the program may not have "
               "done what it does natively; `steady time` runs it as it is",
               number);
        return -ENOSYS;
    }

    const struct row *row = &ROWS[number];
    if (row->refusal)
        outcome_refuse("'%s' calls %s: %s", current->process->image->name, row->name, row->refusal);
    return row->handle ? row->handle(regs[RDI], regs[RSI], regs[RDX], regs[R10], regs[R8], regs[R9])
                       : -row->error;
}

static long dispatch_and_log(int number, const uint64_t *regs)
{
    const char *name = syscall_name(number) ? syscall_name(number) : "?";

    dprintf(STDERR_FILENO, "[%d %s %lu] %s(%#lx, %#lx, %#lx, %#lx)\n", current->tid, current->name,
            outcome->instructions, name, regs[RDI], regs[RSI], regs[RDX], regs[R10]);

    long result = dispatch(number, regs);
    dprintf(STDERR_FILENO, "[%d] %s = %ld\n", current->tid, name, result);
    return result;
}

static long dispatch_and_watch(int number, const uint64_t *regs)
{
    if (!digest_is_on)
        return dispatch_and_log(number, regs);
    digest_begin_call();

    long result =
        settings->debug & DEBUG_SYSCALLS ? dispatch_and_log(number, regs) : dispatch(number, regs);
    syscall_add_to_digest(number, regs, result);
    return result;
}

void syscall_run(void)
{
    const uint64_t *regs = thread_cpu(current)->regs;
    int number = current->schedule.syscall_number = (int)regs[RAX];

    rows_count(current, COUNTER_SYSCALLS, 1);
    scheduler_charge(0, MODEL_SYSCALL_TICKS);
    signal_finish_syscall(number, UNLIKELY(digest_is_on || settings->debug & DEBUG_SYSCALLS)
                                      ? dispatch_and_watch(number, regs)
                                      : dispatch(number, regs));
}
