#include "engine/run/run.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/linux/signal_delivery.h"
#include "engine/linux/syscall.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/settings.h"
#include "engine/memory/space.h"
#include "engine/task/rows.h"
#include "engine/task/signal.h"

static bool is_within_its_file(guest_addr address)
{
    const struct mapping *mapping = space_find(address);
    struct stat status;

    return mapping && mapping->backing && mapping->backing->host_path &&
           stat(mapping->backing->host_path, &status) == 0 &&
           mapping->offset + (address - mapping->start) < (uint64_t)status.st_size;
}

static void handle_fault(const struct fault *fault)
{
    if (settings->debug & DEBUG_SYSCALLS)
        dprintf(STDERR_FILENO, "[%d] signal %d for address %#lx at %#lx\n", current->tid,
                fault->signal, fault->address, cpu_address(thread_cpu(current)));
    if (fault->signal == SIGSEGV && fault->code == SEGV_MAPERR) {
        if (space_grow_stack(fault->address))
            return;
        outcome->outgrown_stack_bytes =
            space_outgrown_stack_limit(fault->address) ?: outcome->outgrown_stack_bytes;
    }
    if (fault->signal == SIGBUS && is_within_its_file(fault->address))
        caveat(CAVEAT_HOST_LIMIT,
               "the host could not store a page of a mapped file, so the program "
               "got SIGBUS; make room, or use another disk");
    scheduler_charge(0, MODEL_SYSCALL_TICKS); /* so that even a loop of faults spends its slice */
    signal_deliver_fault(fault);
}

static void act_on(const struct stop *stop)
{
    outcome->instructions += stop->instructions;
    rows_count(current, COUNTER_INSTRUCTIONS, stop->instructions);
    scheduler_charge(stop->instructions, 0);
    switch (stop->reason) {
    case STOP_BUDGET:
        break;
    case STOP_SYSCALL:
        syscall_run();
        break;
    case STOP_PAUSE:
        scheduler_charge(MODEL_PAUSE_TICKS, 0);
        scheduler_yield();
        break;
    case STOP_FAULT:
        handle_fault(&stop->fault);
        break;
    case STOP_REFUSED:
        outcome_refuse("'%s' %s, which only `steady time` can measure",
                       current->process->image->name, stop->refusal);
    }
}

/* A signal comes a little past the stopping point. Go ignores its preemption signal at some
 * addresses, and would hang if each one landed on a loop's back edge. */
static void interrupt(struct cpu *cpu)
{
    struct stop stop;

    if (!signal_is_dying(current)) {
        probes_running_row = current->schedule.row;
        cpu_step(cpu, scheduler_signal_delay(), &stop);
        act_on(&stop);
    }
    signal_deliver_pending();
}

void run_thread(void)
{
    struct cpu *cpu = thread_cpu(current);
    struct stop stop;

    for (;;) {
        if (UNLIKELY(signal_interrupts(current)))
            interrupt(cpu);
        probes_running_row = current->schedule.row;
        cpu_run(cpu, scheduler_budget(), &stop);
        act_on(&stop);
        scheduler_tick();
    }
}
