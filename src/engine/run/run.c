#include "engine/run/run.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/linux/signal_delivery.h"
#include "engine/linux/syscall.h"
#include "engine/machine/model.h"
#include "engine/machine/outcome.h"
#include "engine/machine/prices.h"
#include "engine/machine/settings.h"
#include "engine/memory/space.h"
#include "engine/sched/flight.h"
#include "engine/sched/quantum.h"
#include "engine/sched/spin.h"
#include "engine/task/rows.h"
#include "engine/task/signal.h"

struct thread *running_thread;
const char *instruction_beyond_model;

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

/* How long a quantum has taken so far. */
struct taken {
    uint64_t user_ticks, system_ticks;
};

/* Counts what one run of the processor did. Even a loop of faults spends its slice. */
static void count(struct thread *thread, const struct stop *stop, struct taken *taken)
{
    struct engine_row *row = thread->schedule.row;
    bool enters_kernel = stop->reason == STOP_SYSCALL || stop->reason == STOP_FAULT;
    struct settled_cycles cycles = {0};

    outcome->instructions += stop->instructions;
    thread->instructions += stop->instructions;
    rows_count(thread, COUNTER_INSTRUCTIONS, stop->instructions);
    if (UNLIKELY(probes_active))
        probes_note_stop(row, cpu_stop_address(thread_cpu(thread), stop));
    if (stop->reason == STOP_SYSCALL)
        rows_count(thread, COUNTER_SYSCALLS, 1);
    if (UNLIKELY(probes_model_cycles)) {
        cycles = probes_settle(stop->reason == STOP_BUDGET ? cpu_address(thread_cpu(thread)) : 0);
        probes_charge(row, COUNTER_KERNEL_CYCLES, enters_kernel ? KERNEL_ENTRY_CYCLES : 0);
    }
    if (UNLIKELY(probes_drive_clock)) {
        taken->user_ticks += cycles.user << settings->half_speed;
        taken->system_ticks += (cycles.kernel + (enters_kernel ? KERNEL_ENTRY_CYCLES : 0))
                               << settings->half_speed;
    } else {
        probes_charge(row, COUNTER_KERNEL_TICKS, enters_kernel ? MODEL_SYSCALL_TICKS : 0);
        taken->user_ticks += stop->instructions << settings->half_speed;
        taken->system_ticks += (enters_kernel ? MODEL_SYSCALL_TICKS : 0) << settings->half_speed;
    }
}

/* Gives whether it then looked for spinning, with `look` as that run's end. */
static bool look_for_spin(struct thread *thread, bool may_be_waiting, const struct stop *stop,
                          struct stop *look)
{
    struct cpu *cpu = thread_cpu(thread);

    if (stop->reason != STOP_BUDGET || !may_be_waiting ||
        !spin_deserves_look(thread, cpu_address(cpu), cpu_hash(cpu)))
        return false;
    cpu_look_for_spin(cpu, MODEL_SPIN_INSTRUCTIONS, look);
    look->reading_ticks = MAX(look->reading_ticks, stop->reading_ticks);
    look->only_spun = false;
    return true;
}

/* The processor model cuts a quantum into pieces. Each ends at a stopping point, so the last ends
 * where the whole would have. */
static void run_freely(struct thread *thread, const struct quantum *quantum, bool may_be_waiting,
                       struct stop *stop, struct taken *taken)
{
    struct cpu *cpu = thread_cpu(thread);
    uint64_t reading_ticks = 0;
    struct stop look;

    do {
        uint64_t budget = (quantum->budget_ticks - taken->user_ticks - taken->system_ticks) >>
                          settings->half_speed;

        if (UNLIKELY(probes_drive_clock))
            budget = probes_instructions_in(budget) + MODEL_SHORTEST_PIECE;
        cpu_run(cpu, UNLIKELY(probes_model_cycles) ? MIN(budget, probes_budget()) : budget, stop);
        count(thread, stop, taken);
        cpu_setting.ticks += stop->instructions;
        probes_running.ticks = quantum->start_ticks + taken->user_ticks + taken->system_ticks;
        stop->reading_ticks = reading_ticks = MAX(reading_ticks, stop->reading_ticks);
    } while (UNLIKELY(probes_model_cycles) && stop->reason == STOP_BUDGET &&
             taken->user_ticks + taken->system_ticks < quantum->budget_ticks);
    if (look_for_spin(thread, may_be_waiting, stop, &look)) {
        *stop = look;
        count(thread, stop, taken);
    }
}

/* As `run_freely`, but nothing is counted until the baton is back. */
static void fly(struct thread *thread, const struct quantum *quantum, struct stop *stop,
                struct taken *taken)
{
    struct stop look;

    cpu_setting.has_company = true;
    cpu_run(thread_cpu(thread), quantum->budget_ticks >> settings->half_speed, stop);
    cpu_setting.ticks += stop->instructions;

    bool has_looked = look_for_spin(thread, true, stop, &look);

    flight_land(quantum);
    count(thread, stop, taken);
    if (has_looked) {
        *stop = look;
        count(thread, stop, taken);
    }
}

static void warn_beyond_model(const struct thread *thread)
{
    caveat(
        CAVEAT_BEYOND_CPU,
        "'%s' ran %s, an instruction that the virtual CPU lacks, so it needs a host that has it; "
        "choose --cpu x86-64-v4 or --cpu host",
        thread->process->image->name, instruction_beyond_model);
    instruction_beyond_model = NULL;
}

/* Returns once the event that ends it is due. */
static void run_quantum(enum manner manner, struct stop *stop)
{
    struct thread *thread = running_thread = current;
    struct cpu *cpu = thread_cpu(thread);
    uint64_t signal_delay = manner == RUN_TO_SIGNAL ? scheduler_signal_delay() : 0;
    bool may_be_waiting = !scheduler_is_alone();
    bool clock_is_plain = !settings->half_speed && !probes_drive_clock;
    struct quantum quantum;
    struct taken taken = {0};

    if (manner == RUN_REQUEST) /* it may turn probes on */
        flights_land_all();
    quantum_begin(&quantum);
    probes_running_row = thread->schedule.row;
    probes_running =
        (struct probes_running){thread_core(thread), quantum.shares_memory, quantum.start_ticks};
    cpu_setting =
        (struct cpu_setting){quantum.start_ticks, quantum.shares_memory || !clock_is_plain,
                             thread_core(thread), flights_are_airborne()};
    quantum.has_flown = manner == RUN_FREELY && flight_take_off(&quantum);
    if (quantum.has_flown) {
        fly(thread, &quantum, stop, &taken);
    } else if (LIKELY(manner == RUN_FREELY)) {
        run_freely(thread, &quantum, may_be_waiting, stop, &taken);
    } else {
        if (manner == RUN_LOOKING)
            cpu_look_for_spin(cpu, MODEL_SPIN_INSTRUCTIONS, stop);
        else if (manner == RUN_TO_SIGNAL)
            cpu_step(cpu, signal_delay, stop);
        else
            cpu_run_request(cpu, stop);
        count(thread, stop, &taken);
    }
    if (UNLIKELY(instruction_beyond_model))
        warn_beyond_model(thread);
    quantum_end(&quantum, stop,
                stop->reason == STOP_SYSCALL ? syscall_is_local(thread)
                                             : stop->reason == STOP_BUDGET,
                taken.user_ticks, taken.system_ticks);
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
