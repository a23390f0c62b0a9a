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
#include "engine/sched/quantum.h"
#include "engine/sched/spin.h"
#include "engine/task/rows.h"
#include "engine/task/signal.h"

struct thread *running_thread;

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
    signal_deliver_fault(fault);
}

/* How a quantum runs. */
enum manner {
    RUN_FREELY,
    RUN_LOOKING, /* for spinning */
    RUN_TO_SIGNAL,
    RUN_REQUEST,
};

/* Counts what the quantum did. Gives its time in the kernel: even a loop of faults spends its
 * slice. */
static uint64_t count(struct thread *thread, const struct stop *stop)
{
    uint64_t system_ticks =
        stop->reason == STOP_SYSCALL || stop->reason == STOP_FAULT ? MODEL_SYSCALL_TICKS : 0;

    outcome->instructions += stop->instructions;
    rows_count(thread, COUNTER_INSTRUCTIONS, stop->instructions);
    if (UNLIKELY(probes_active))
        probes_note_stop(thread->schedule.row, cpu_stop_address(thread_cpu(thread), stop));
    if (stop->reason == STOP_SYSCALL)
        rows_count(thread, COUNTER_SYSCALLS, 1);
    probes_charge(thread->schedule.row, COUNTER_SYSTEM_TIME, system_ticks);
    return system_ticks;
}

/* Gives the instructions that are not in `stop`, and have been counted. */
static uint64_t run_freely(struct thread *thread, uint64_t budget, bool may_be_waiting,
                           struct stop *stop)
{
    struct cpu *cpu = thread_cpu(thread);

    cpu_run(cpu, budget, stop);
    if (stop->reason != STOP_BUDGET || !may_be_waiting ||
        !spin_deserves_look(thread, cpu_address(cpu), cpu_hash(cpu)))
        return 0;

    struct stop first = *stop;

    count(thread, &first);
    cpu_setting.ticks += first.instructions;
    cpu_look_for_spin(cpu, MODEL_SPIN_INSTRUCTIONS, stop);
    stop->reading_ticks = MAX(stop->reading_ticks, first.reading_ticks);
    stop->only_spun = false;
    return first.instructions;
}

/* Returns once the event that ends it is due. */
static void run_quantum(enum manner manner, struct stop *stop)
{
    struct thread *thread = running_thread = current;
    struct cpu *cpu = thread_cpu(thread);
    uint64_t signal_delay = manner == RUN_TO_SIGNAL ? scheduler_signal_delay() : 0, earlier = 0;
    bool may_be_waiting = !scheduler_is_alone();
    struct quantum quantum;

    quantum_begin(&quantum);
    probes_running_row = thread->schedule.row;
    cpu_setting = (struct cpu_setting){
        quantum.start_ticks, quantum.orders_clock || settings->half_speed, thread_core(thread)};
    if (LIKELY(manner == RUN_FREELY))
        earlier =
            run_freely(thread, quantum.budget_ticks >> settings->half_speed, may_be_waiting, stop);
    else if (manner == RUN_LOOKING)
        cpu_look_for_spin(cpu, MODEL_SPIN_INSTRUCTIONS, stop);
    else if (manner == RUN_TO_SIGNAL)
        cpu_step(cpu, signal_delay, stop);
    else
        cpu_run_request(cpu, stop);

    uint64_t system_ticks = count(thread, stop);
    bool is_local =
        stop->reason == STOP_SYSCALL ? syscall_is_local(thread) : stop->reason == STOP_BUDGET;

    quantum_end(&quantum, stop, is_local, (earlier + stop->instructions) << settings->half_speed,
                system_ticks << settings->half_speed);
    if (stop->reason != STOP_PAUSE && !stop->only_spun)
        spin_note_work();
}

static void act_on(struct stop *stop)
{
    struct cpu *cpu = thread_cpu(current);

    if (stop->reason == STOP_REQUEST && !signal_is_dying(current))
        run_quantum(RUN_REQUEST, stop);
    if (signal_is_dying(current))
        return;
    switch (stop->reason) {
    case STOP_BUDGET:
    case STOP_REQUEST:
        break;
    case STOP_SYSCALL:
        syscall_run();
        break;
    case STOP_PAUSE:
        spin_note_turn(cpu_address(cpu), cpu_hash(cpu));
        break;
    case STOP_SPINNING:
        spin_note_idle_turn(cpu_address(cpu));
        break;
    case STOP_CLOCK:
        cpu_set_ticks(cpu, clock_ticks());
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
static void interrupt(void)
{
    struct stop stop;

    if (!signal_is_dying(current)) {
        run_quantum(RUN_TO_SIGNAL, &stop);
        act_on(&stop);
    }
    signal_deliver_pending();
}

void run_thread(void)
{
    struct stop stop;

    for (;;) {
        if (UNLIKELY(signal_interrupts(current)))
            interrupt();
        run_quantum(spin_is_suspected(current) ? RUN_LOOKING : RUN_FREELY, &stop);
        act_on(&stop);
        scheduler_tick();
    }
}
