/* The loop around translated code: find or make the code for the guest's next instruction, and run
 * it. Whatever is rare or has to end at an exact instruction is stepped instead: translated alone,
 * run, and thrown away. */
#include "engine/cpu/cpu.h"

#include <signal.h>
#include <sys/mman.h>

#include "engine/code/gate.h"
#include "engine/code/table.h"
#include "engine/machine/settings.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"
#include "engine/x86/decode/classify.h"
#include "engine/x86/decode/fetch.h"
#include "engine/x86/instrument/instrument.h"
#include "engine/x86/run/emulate.h"
#include "engine/x86/run/leave.h"
#include "engine/x86/run/spin_watch.h"
#include "engine/x86/run/vendor.h"
#include "engine/x86/state/cpuid.h"
#include "engine/x86/state/fault.h"
#include "engine/x86/state/machine.h"
#include "engine/x86/state/switch.h"
#include "engine/x86/state/xstate.h"
#include "engine/x86/translate/link.h"
#include "engine/x86/translate/translate.h"

#define WINDOW_BYTES (2 * MIB)
#define FIRST_WINDOW_BYTES (128 * KIB) /* many processes end before they need more */
#define WINDOW_GUARD_BYTES (4 * GIB)   /* more than any stretch of code with no stopping point */

struct cpu_machine machine;
struct cpu_setting cpu_setting;
static uint64_t window_bytes, instructions_here;

const char *cpu_init(const struct cpu_machine *given)
{
    machine = *given;
    if (!switch_init())
        return "fsgsbase";
    if (!xstate_init())
        return "xsaveopt";
    decode_init();
    arenas_init();
    table_init();
    units_init();
    instrument_init();
    reserve_memory(LAYOUT_WINDOW_END - WINDOW_BYTES, WINDOW_BYTES + WINDOW_GUARD_BYTES, PROT_NONE,
                   MAP_PRIVATE, GUARD_OPEN);
    return cpuid_init();
}

/* Fork does not copy these pages, and would leave each to a fault of its own. With a guard page
 * below, they cannot become a huge page, whose zeroes would not be the same few lines of cache. */
static void open_window(uint64_t bytes)
{
    reserve_memory(LAYOUT_WINDOW_END - bytes, bytes, PROT_READ,
                   MAP_PRIVATE | MAP_FIXED | MAP_POPULATE, GUARD_OPEN);
    window_bytes = bytes;
}

void cpu_enter_process(void)
{
    instructions_here = 0;
    open_window(FIRST_WINDOW_BYTES);
    instrument_enter_process();
}

static void enter(struct run *run, const uint8_t *code, int32_t lag)
{
    struct cpu *cpu = run->cpu;
    uint64_t window = MIN(instrument_window(), window_bytes);
    uint64_t counter = LAYOUT_WINDOW_END - MIN(budget_left(run), window);
    uint64_t trap_flag = cpu->flags & FLAG_TRAP;

    if (instrument_watch & WATCH_STRETCHES)
        instrument_enter_code(counter, run->stop->instructions);
    run->counter_at_zero = counter - run->stop->instructions;
    run->generation = units_generation();
    SLOTS->guest_r10 = cpu->regs[R10];
    SLOTS->guest_r11 = cpu->regs[R11];
    SLOTS->x87_rip = cpu->x87_rip;
    SLOTS->fs_base = cpu->fs_base;
    SLOTS->gs_base = cpu->gs_base;
    SLOTS->ticks_less_count = cpu_setting.ticks - run->counter_at_zero;
    SLOTS->left_from = 0;
    switch_frame.cpu = cpu;
    switch_frame.code = code;
    switch_frame.counter = counter - lag;
    switch_frame.components = xstate_live_components();
    switch_enter();
    cpu->regs[R10] = SLOTS->guest_r10;
    cpu->regs[R11] = SLOTS->guest_r11;
    cpu->x87_rip = SLOTS->x87_rip;
    cpu->flags |= trap_flag;
}

static enum next run_code(struct run *run, const uint8_t *code, int32_t lag)
{
    enter(run, code, lag);
    return leave_translated_code(run);
}

/* Ever more rarely, so that short tests get many flushes and large programs still end. */
static void flush_for_debugging(void)
{
    static RUN_SHARED uint64_t interval, countdown;

    if (countdown-- == 0) {
        countdown = interval += 1 + interval / 16;
        units_flush();
    }
}

/* Null if there is no code there. */
static const struct entry *find_entry(const struct run *run, enum next how)
{
    guest_addr rip = run->cpu->rip;

    if (UNLIKELY(settings->debug & DEBUG_FLUSH))
        flush_for_debugging();

    struct unit *unit = unit_for(rip);
    if (!unit)
        return NULL;
    if (how == NEXT_LINK && run->generation == units_generation())
        return link_exit(unit, run->exit);
    if (how == NEXT_PUBLISH)
        return link_indirect(unit, rip);
    return how == NEXT_PUBLISH_RETURN ? link_return(unit, rip) : link_nothing(unit, rip);
}

static enum next run_translated(struct run *run, enum next how)
{
    gate_close();

    bool resumes = how == NEXT_RESUME && run->generation == units_generation();
    const struct entry *entry = resumes ? NULL : find_entry(run, how);
    if (!resumes && !entry) {
        gate_open();
        return NEXT_STEP;
    }

    const uint8_t *code = cache_pointer(resumes ? run->site->translation : entry->translation);
    int32_t lag = resumes ? run->site->lag : entry->lag;
    gate_enter();

    enum next next = run_code(run, code, lag);
    gate_leave();
    return next;
}

static void accept_beyond_model(const struct instruction *instruction)
{
    struct full_instruction full;

    decode_full(instruction, &full);
    machine.beyond_model(ZydisMnemonicGetString(full.zydis.mnemonic));
    gate_close();
    units_flush();
    xstate_widen();
    classify_accept_extension(&full);
    gate_open();
}

static enum next step_natively(struct run *run, const struct instruction *instruction)
{
    struct cpu *cpu = run->cpu;
    uint64_t before = run->stop->instructions;
    struct vendor_inputs inputs;

    if (instruction->special == SPECIAL_BY_VENDOR)
        vendor_read_inputs(&inputs, cpu, instruction);
    switch_frame.segments = instruction->special != SPECIAL_NONE;
    enum next next = run_code(run, translate_step(instruction), 0);
    switch_frame.segments = false;
    if (run->stop->instructions == before || next == NEXT_STOP)
        return next;
    if (instruction->special == SPECIAL_X87_POINTER)
        emulate_x87_pointer(cpu, instruction);
    else if (instruction->special == SPECIAL_BY_VENDOR)
        vendor_correct(&inputs, cpu);
    return NEXT_LOOK_UP;
}

/* Returns NEXT_LOOK_UP if the instruction completed, NEXT_STEP to try again, or NEXT_STOP. */
static enum next execute(struct run *run, const struct instruction *instruction)
{
    switch (instruction->special) {
    case SPECIAL_TRUNCATED:
        return stop_for_fault(run, fault_access(instruction->target, ACCESS_FETCH));
    case SPECIAL_TOO_LONG:
        return stop_for_fault(run, fault_protection(0));
    case SPECIAL_INVALID:
        return stop_for_fault(run, fault_invalid_instruction(instruction->address));
    case SPECIAL_BEYOND_MODEL:
        accept_beyond_model(instruction);
        return NEXT_STEP;
    case SPECIAL_EMULATED:
        return emulate(run->cpu, instruction, run->stop, run->takes_request) ? NEXT_LOOK_UP
                                                                             : NEXT_STOP;
    default:
        return step_natively(run, instruction);
    }
}

static bool is_push_flags(const struct instruction *instruction)
{
    const uint8_t *opcode = instruction->bytes + instruction->opcode_at;

    return *opcode == 0x9c && (instruction->opcode_at == 0 || opcode[-1] == 0x66);
}

/* The guest's trap flag is never in the processor. */
static enum next raise_trace_trap(struct run *run, const struct instruction *instruction)
{
    struct cpu *cpu = run->cpu;
    uint16_t flags = cpu->flags;

    if (is_push_flags(instruction))
        guest_write(cpu->regs[RSP], &flags, sizeof flags);
    return stop_for_fault(run, (struct fault){SIGTRAP, TRAP_TRACE, cpu->rip, TRAP_NUMBER_DEBUG, 0});
}

static enum next step(struct run *run, const struct instruction *instruction)
{
    bool traced = run->cpu->flags & FLAG_TRAP;

    if (instrument_watch)
        instrument_before_step(run->cpu, instruction, run->stop->instructions);

    enum next next = execute(run, instruction);

    return traced && next == NEXT_LOOK_UP ? raise_trace_trap(run, instruction) : next;
}

static enum next run_stepped(struct run *run, enum next how)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    struct instruction instruction;

    fetch_instruction(&instruction, run->cpu->rip, bytes);

    enum next next = step(run, &instruction);
    if (instruction_pops_arguments(&instruction))
        units_stop_pairing();
    if (next != NEXT_LOOK_UP)
        return next == NEXT_STEP ? how : next;
    if (instruction_is_indirect_branch(&instruction) ||
        instruction_is_direct_branch(&instruction)) {
        bool taken =
            instruction_is_indirect_branch(&instruction) || run->cpu->rip == instruction.target;

        return taken && instruction_is_stopping_point(&instruction)
                   ? at_stopping_point(run, NEXT_LOOK_UP)
                   : NEXT_LOOK_UP;
    }
    return how == NEXT_STEP_TO_BRANCH ? how : NEXT_LOOK_UP;
}

static void catch_up(const struct run *run)
{
    if (UNLIKELY(probes_active))
        instrument_catch_up(run->cpu, run->stop->instructions);
}

static void start_run(struct run *run, struct cpu *cpu, uint64_t budget, struct stop *stop)
{
    *run = (struct run){.cpu = cpu, .stop = stop, .budget = budget};
    stop->instructions = 0;
    stop->only_spun = false;
    stop->reason = STOP_BUDGET;
    SLOTS->last_reading = 0;
    SLOTS->stops_for_clock = cpu_setting.stops_for_clock;
    SLOTS->core = cpu_setting.core;
    cpu->flags &= ~(uint64_t)FLAG_RESUME;
    catch_up(run);
}

/* The processor marks a faulting instruction, but not one that traps after it is done. */
static void finish_run(struct run *run)
{
    uint64_t trap = run->stop->fault.trap_number;

    if ((instructions_here += run->stop->instructions) >= WINDOW_BYTES / 2 &&
        UNLIKELY(window_bytes == FIRST_WINDOW_BYTES))
        open_window(WINDOW_BYTES - PAGE_BYTES);
    run->stop->reading_ticks = SLOTS->last_reading;
    if (run->stop->reason == STOP_FAULT && trap != TRAP_NUMBER_DEBUG &&
        trap != TRAP_NUMBER_BREAKPOINT && trap != TRAP_NUMBER_OVERFLOW)
        run->cpu->flags |= FLAG_RESUME;
}

void cpu_run(struct cpu *cpu, uint64_t budget, struct stop *stop)
{
    struct run run;

    start_run(&run, cpu, budget, stop);
    for (enum next next = NEXT_LOOK_UP; next != NEXT_STOP; catch_up(&run)) {
        /* Code that checks its own bytes reads them unaligned. */
        if (next == NEXT_STEP || next == NEXT_STEP_TO_BRANCH ||
            UNLIKELY(cpu->flags & (FLAG_TRAP | FLAG_ALIGNMENT)))
            next = run_stepped(&run, next);
        else
            next = run_translated(&run, next);
    }
    finish_run(&run);
}

/* Gives false where the run has to stop. `watch` may be null. */
static bool step_once(struct run *run, struct spin_watch *watch)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    struct instruction instruction;
    enum next next = NEXT_STOP;

    fetch_instruction(&instruction, run->cpu->rip, bytes);
    if (instruction.kind != KIND_SYSCALL &&
        (!watch || spin_watch_admits(watch, run->cpu, &instruction)))
        next = step(run, &instruction);
    catch_up(run);
    if (watch && run->stop->reason == STOP_PAUSE) {
        run->stop->reason = STOP_BUDGET;
        return true;
    }
    return next != NEXT_STOP;
}

static void step_many(struct cpu *cpu, uint64_t count, struct stop *stop, bool takes_request)
{
    struct run run;

    start_run(&run, cpu, count, stop);
    run.takes_request = takes_request;
    while (budget_left(&run) > 0 && step_once(&run, NULL))
        continue;
    finish_run(&run);
}

void cpu_step(struct cpu *cpu, uint64_t count, struct stop *stop)
{
    step_many(cpu, count, stop, false);
}

void cpu_run_request(struct cpu *cpu, struct stop *stop)
{
    step_many(cpu, 1, stop, true);
}

void cpu_look_for_spin(struct cpu *cpu, uint64_t most, struct stop *stop)
{
    struct run run;
    struct spin_watch watch;
    enum spin_verdict verdict = SPIN_UNDECIDED;

    start_run(&run, cpu, most, stop);
    spin_watch_begin(&watch, cpu);
    for (uint64_t done = 0; verdict == SPIN_UNDECIDED && done < most && step_once(&run, &watch);
         done = stop->instructions)
        if (stop->instructions > done) /* or else it is tried again */
            verdict = spin_watch_judge(&watch, cpu);
    if (verdict == SPIN_CERTAIN)
        stop->reason = STOP_SPINNING;
    stop->only_spun = verdict == SPIN_CERTAIN && watch.turns == 0;
    finish_run(&run);
}
