/* The loop around translated code: find or make the code for the guest's next instruction, run it,
 * and work out from how it left where the guest is and how much it did. Whatever is rare or has to
 * end at an exact instruction is stepped instead: translated alone, run, and thrown away. */
#include "engine/x86/cpu.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/reserve.h"
#include "engine/memory/shared.h"
#include "engine/x86/classify.h"
#include "engine/x86/cpuid.h"
#include "engine/x86/emulate.h"
#include "engine/x86/fault.h"
#include "engine/x86/instrument.h"
#include "engine/x86/link.h"
#include "engine/x86/machine.h"
#include "engine/x86/switch.h"
#include "engine/x86/table.h"
#include "engine/x86/translate.h"
#include "engine/x86/xstate.h"

#define WINDOW_BYTES (2 * MIB)
#define WINDOW_GUARD_BYTES (4 * GIB) /* more than any stretch of code with no stopping point */

enum {
    CHECK_AHEAD = 2, /* how many instructions before its branch is done a check can come */
    RETURN_OPCODE = 0xc3,
};

struct cpu_machine machine;

/* How to go on. */
enum next {
    NEXT_STOP,
    NEXT_LOOK_UP,
    NEXT_PUBLISH, /* an indirect branch wants this address in the jump table */
    NEXT_PUBLISH_RETURN,
    NEXT_LINK,   /* `exit` */
    NEXT_RESUME, /* at `site` */
    NEXT_STEP,
    NEXT_STEP_TO_BRANCH,
};

struct run {
    struct cpu *cpu;
    struct stop *stop;
    uint64_t budget, first_ticks;
    uint64_t counter_at_zero; /* the counter's value, lag included, less the instructions done */
    uint64_t generation;      /* of the code that `exit` and `site` belong to */
    const struct exit *exit;
    const struct site *site;
};

const char *cpu_init(const struct cpu_machine *given)
{
    machine = *given;
    if (!switch_init())
        return "fsgsbase";
    if (!xstate_init())
        return "xsaveopt";
    decode_init();
    cache_init();
    table_init();
    units_init();
    instrument_init();
    reserve_memory(LAYOUT_WINDOW_END - WINDOW_BYTES, WINDOW_BYTES + WINDOW_GUARD_BYTES, PROT_NONE,
                   MAP_PRIVATE);
    return cpuid_init();
}

/* Fork does not copy these pages, and would leave each to a fault of its own. With a guard page
 * below, they cannot become a huge page, whose zeroes would not be the same few lines of cache. */
void cpu_enter_process(void)
{
    reserve_memory(LAYOUT_WINDOW_END - WINDOW_BYTES + PAGE_BYTES, WINDOW_BYTES - PAGE_BYTES,
                   PROT_READ, MAP_PRIVATE | MAP_FIXED | MAP_POPULATE);
    instrument_enter_process();
}

void cpu_reset(struct cpu *cpu, guest_addr entry, guest_addr stack)
{
    *cpu = (struct cpu){.regs[RSP] = stack, .rip = entry, .flags = FLAGS_INITIAL};
    cpu_reset_state(cpu);
}

static uint64_t budget_left(const struct run *run)
{
    return run->budget > run->stop->instructions ? run->budget - run->stop->instructions : 0;
}

static enum next stop_for(struct run *run, enum stop_reason reason)
{
    run->stop->reason = reason;
    return NEXT_STOP;
}

static enum next at_stopping_point(struct run *run, enum next otherwise)
{
    return budget_left(run) == 0 ? stop_for(run, STOP_BUDGET) : otherwise;
}

static enum next stop_for_fault(struct run *run, struct fault fault)
{
    run->stop->fault = fault;
    return stop_for(run, STOP_FAULT);
}

static enum next finish_syscall(struct run *run)
{
    run->cpu->regs[RCX] = run->cpu->rip;
    run->cpu->regs[R11] = run->cpu->flags;
    return stop_for(run, STOP_SYSCALL);
}

static void enter(struct run *run, const uint8_t *code, int32_t lag)
{
    struct cpu *cpu = run->cpu;
    uint64_t window = MIN(instrument_window(), WINDOW_BYTES - PAGE_BYTES);
    uint64_t counter = LAYOUT_WINDOW_END - MIN(budget_left(run), window);
    uint64_t trap_flag = cpu->flags & FLAG_TRAP;

    if (instrument_watch & WATCH_STRETCHES)
        instrument_enter_code(counter, run->stop->instructions);
    run->counter_at_zero = counter - run->stop->instructions;
    run->generation = units_generation;
    SLOTS->guest_r10 = cpu->regs[R10];
    SLOTS->guest_r11 = cpu->regs[R11];
    SLOTS->x87_rip = cpu->x87_rip;
    SLOTS->fs_base = cpu->fs_base;
    SLOTS->ticks_less_count = run->first_ticks - run->counter_at_zero;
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

static void arrive(struct run *run, guest_addr rip, uint64_t counter, int32_t lag)
{
    uint64_t instructions = counter + lag - run->counter_at_zero;

    units_pass_time(instructions - run->stop->instructions);
    run->cpu->rip = rip;
    run->stop->instructions = instructions;
}

static enum next after_exit(struct run *run)
{
    const struct exit *exit = run->exit = (const struct exit *)switch_frame.scratch;

    arrive(run, exit->target, switch_frame.counter, exit->lag);
    switch (exit->kind) {
    case EXIT_UNCHECKED_BRANCH:
        return at_stopping_point(run, NEXT_LINK);
    case EXIT_BRANCH:
    case EXIT_JUMP:
    case EXIT_CALL:
        return NEXT_LINK;
    case EXIT_SYSCALL:
        return finish_syscall(run);
    case EXIT_PAUSE:
        return stop_for(run, STOP_PAUSE);
    case EXIT_SPECIAL:
        return NEXT_STEP;
    case EXIT_CHANGED:
        run->cpu->regs[RCX] = SLOTS->borrowed;
        unit_discard_page(exit->target);
        return NEXT_LOOK_UP;
    default:
        return NEXT_LOOK_UP;
    }
}

static void arrive_at_site(struct run *run, const struct site *site)
{
    guest_addr rip = site->rip;
    int32_t lag = site->lag;

    for (uintptr_t host = site->host; site->copies && host < host_fault.pc; lag++) {
        struct instruction copy;

        decode(&copy, rip, (const uint8_t *)host, LONGEST_INSTRUCTION);
        CHECK(copy.length > 0, "lost the guest's place after %#lx", rip);
        host += copy.length;
        rip += copy.length;
    }
    if (site->borrowed != REG_COUNT)
        run->cpu->regs[site->borrowed] = SLOTS->borrowed;
    arrive(run, rip, site->parked ? SLOTS->parked_counter : switch_frame.counter, lag);
}

static void fetch(struct instruction *instruction, guest_addr rip,
                  uint8_t bytes[LONGEST_INSTRUCTION])
{
    size_t size = guest_executable_bytes(rip, LONGEST_INSTRUCTION);
    size_t in_page = MIN(size, PAGE_BYTES - rip % PAGE_BYTES);

    if (!guest_read(rip, bytes, size))
        size = guest_read(rip, bytes, in_page) ? in_page : 0;
    decode(instruction, rip, bytes, size);
    if (instruction->special == SPECIAL_TRUNCATED)
        instruction->target = rip + size;
}

/* The processor faults at a branch to an address that is not canonical, not at its target. */
static enum next undo_branch(struct run *run, guest_addr rip)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    struct instruction branch;

    fetch(&branch, rip, bytes);
    if (branch.kind == KIND_RETURN)
        run->cpu->regs[RSP] -= 8 + instruction_return_pops(&branch);
    else if (branch.kind == KIND_CALL_INDIRECT)
        run->cpu->regs[RSP] += 8;
    instrument_undo(&branch);
    run->cpu->rip = rip;
    run->stop->instructions--;
    return stop_for_fault(run, fault_protection(0));
}

/* `branch` is null if the table could be read. */
static enum next after_miss(struct run *run, const struct site *branch, bool is_return)
{
    guest_addr target = is_return ? ~switch_frame.scratch : switch_frame.scratch;

    arrive(run, target, switch_frame.counter, 0);
    if (branch && !address_is_canonical(target))
        return undo_branch(run, branch->rip);
    return is_return ? NEXT_PUBLISH_RETURN : NEXT_PUBLISH;
}

/* A table led to `landed`, which is no translation. A paired return has left that on the stack. */
static enum next after_stray_branch(struct run *run, uintptr_t landed)
{
    guest_addr slot = run->cpu->regs[RSP] - 8, target = ~switch_frame.scratch;
    uint64_t left;
    bool is_return = units_pair_returns() && (int64_t)target >= 0 &&
                     guest_read(slot, &left, sizeof left) && left == landed;

    if (is_return)
        guest_write(slot, &target, sizeof target);
    return after_miss(run, NULL, is_return);
}

/* A paired return's own `ret` faults if the entry read as an address that is not canonical. */
static enum next after_refused_return(struct run *run, const struct site *branch)
{
    guest_addr target = ~switch_frame.scratch;

    guest_write(run->cpu->regs[RSP], &target, sizeof target);
    run->cpu->regs[RSP] += 8;
    return after_miss(run, branch, true);
}

static enum next after_page_fault(struct run *run, guest_addr address, enum access access)
{
    if (access == ACCESS_WRITE && code_watch_allow_writes(address, address + 1)) {
        instrument_expect_retry();
        return NEXT_STEP; /* or it might be this page that is translated and protected again */
    }
    return stop_for_fault(run, fault_access(address, access));
}

static enum next after_fault(struct run *run)
{
    static const uint8_t TABLE_JUMP[] = {TABLE_JUMP_BYTES}, TABLE_PUSH[] = {TABLE_PUSH_BYTES};
    const struct site *site = run->site = cache_find_site(host_fault.pc);
    const uint8_t *code = (const uint8_t *)host_fault.pc;
    struct fault fault = host_fault.fault;

    if (!site)
        return after_stray_branch(run, host_fault.pc);
    if (memcmp(code, TABLE_JUMP, sizeof TABLE_JUMP) == 0)
        return after_miss(run, site, false);
    if (memcmp(code, TABLE_PUSH, sizeof TABLE_PUSH) == 0 && !switch_frame.segments)
        return after_miss(run, site, true);
    if (*code == RETURN_OPCODE)
        return after_refused_return(run, site);

    arrive_at_site(run, site);
    if (site->check == CHECK_AFTER_BRANCH)
        return at_stopping_point(run, NEXT_LOOK_UP);
    instrument_cut_short(site, run->cpu->rip);
    /* Only the window may have ended. Code that logs cannot be entered halfway. */
    if (site->check == CHECK_AHEAD_OF_BRANCH)
        return budget_left(run) <= CHECK_AHEAD ? NEXT_STEP_TO_BRANCH
               : instrument_watch              ? NEXT_LOOK_UP
                                               : NEXT_RESUME;
    if (fault.trap_number == TRAP_NUMBER_PAGE)
        return after_page_fault(run, fault.address, fault.error_code & ACCESS_WRITE);
    if (fault.signal == SIGILL || fault.signal == SIGFPE)
        fault.address = run->cpu->rip;
    return stop_for_fault(run, fault);
}

static enum next run_code(struct run *run, const uint8_t *code, int32_t lag)
{
    enter(run, code, lag);
    if (switch_frame.left_by == LEFT_BY_EXIT)
        return after_exit(run);
    if (SLOTS->left_from)
        return after_miss(run, cache_find_site(SLOTS->left_from), false);
    return switch_frame.left_by == LEFT_BY_MISS ? after_stray_branch(run, TABLE_RETURN_MISS)
                                                : after_fault(run);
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

static enum next run_translated(struct run *run, enum next how)
{
    guest_addr rip = run->cpu->rip;

    if (UNLIKELY(machine.debug & DEBUG_FLUSH))
        flush_for_debugging();

    struct unit *unit = unit_for(rip);
    struct entry *entry;
    if (!unit)
        return NEXT_STEP;
    if (how == NEXT_LINK && run->generation == units_generation)
        entry = link_exit(unit, run->exit);
    else if (how == NEXT_PUBLISH)
        entry = link_indirect(unit, rip);
    else if (how == NEXT_PUBLISH_RETURN)
        entry = link_return(unit, rip);
    else
        entry = link_nothing(unit, rip);
    return run_code(run, entry_code(entry), entry->lag);
}

static void accept_beyond_model(const struct instruction *instruction)
{
    struct full_instruction full;

    decode_full(instruction, &full);
    machine.beyond_model(ZydisMnemonicGetString(full.zydis.mnemonic));
    classify_accept_extension(&full);
    xstate_widen();
    units_flush();
}

static enum next step_natively(struct run *run, const struct instruction *instruction)
{
    struct cpu *cpu = run->cpu;
    uint64_t before = run->stop->instructions;

    switch_frame.segments = instruction->special != SPECIAL_NONE;
    enum next next = run_code(run, translate_step(instruction), 0);
    switch_frame.segments = false;
    if (run->stop->instructions == before || next == NEXT_STOP)
        return next;
    if (instruction->special == SPECIAL_X87_POINTER)
        emulate_x87_pointer(cpu, instruction);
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
        return emulate(run->cpu, instruction, run->stop) ? NEXT_LOOK_UP : NEXT_STOP;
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

    fetch(&instruction, run->cpu->rip, bytes);

    enum next next = step(run, &instruction);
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
    *run = (struct run){.cpu = cpu, .stop = stop, .budget = budget, .first_ticks = machine.ticks()};
    stop->instructions = 0;
    stop->reason = STOP_BUDGET;
    cpu->flags &= ~(uint64_t)FLAG_RESUME;
    catch_up(run);
}

/* The processor marks a faulting instruction, but not one that traps after it is done. */
static void finish_run(struct run *run)
{
    uint64_t trap = run->stop->fault.trap_number;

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
        else if (next == NEXT_RESUME && run.generation == units_generation)
            next = run_code(&run, (const uint8_t *)(uintptr_t)run.site->host, run.site->lag);
        else
            next = run_translated(&run, next);
    }
    finish_run(&run);
}

void cpu_step(struct cpu *cpu, uint64_t count, struct stop *stop)
{
    struct run run;

    start_run(&run, cpu, count, stop);
    for (bool goes_on = true; goes_on && budget_left(&run) > 0; catch_up(&run)) {
        uint8_t bytes[LONGEST_INSTRUCTION];
        struct instruction instruction;

        fetch(&instruction, cpu->rip, bytes);
        goes_on = instruction.kind != KIND_SYSCALL && step(&run, &instruction) != NEXT_STOP;
    }
    finish_run(&run);
}
