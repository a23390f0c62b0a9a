#include "engine/x86/run/leave.h"

#include <signal.h>
#include <string.h>

#include "base/error.h"
#include "engine/code/table.h"
#include "engine/code/unit.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/residence.h"
#include "engine/x86/decode/fetch.h"
#include "engine/x86/instrument/instrument.h"
#include "engine/x86/state/fault.h"
#include "engine/x86/state/switch.h"

enum {
    CHECK_AHEAD = 2, /* how many instructions before its branch is done a check can come */
    RETURN_OPCODE = 0xc3,
};

static enum next finish_syscall(struct run *run)
{
    run->cpu->regs[RCX] = run->cpu->rip;
    run->cpu->regs[R11] = run->cpu->flags;
    return stop_for(run, STOP_SYSCALL);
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
    const struct exit *exit = run->exit = (struct exit *)switch_frame.scratch;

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
    case EXIT_CLOCK:
        return stop_for(run, STOP_CLOCK);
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
    guest_addr rip = site->address;
    int32_t lag = site->lag;

    for (uintptr_t translation = (uintptr_t)cache_pointer(site->translation);
         site->copies && translation < host_fault.pc; lag++) {
        struct instruction copy;

        decode(&copy, rip, (const uint8_t *)translation, LONGEST_INSTRUCTION);
        CHECK(copy.length > 0, "lost the guest's place after %#lx", rip);
        translation += copy.length;
        rip += copy.length;
    }
    if (site->borrowed != REG_COUNT)
        run->cpu->regs[site->borrowed] = SLOTS->borrowed;
    arrive(run, rip, site->parked ? SLOTS->parked_counter : switch_frame.counter, lag);
}

/* The processor faults at a branch to an address that is not canonical, not at its target. */
static enum next undo_branch(struct run *run, guest_addr rip)
{
    uint8_t bytes[LONGEST_INSTRUCTION];
    struct instruction branch;

    fetch_instruction(&branch, rip, bytes);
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
        return undo_branch(run, branch->address);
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
    bool held_code = access == ACCESS_WRITE && code_watch_allow_writes(address, address + 1);

    if (residence_touch(address, address + 1, access == ACCESS_WRITE) || held_code) {
        instrument_expect_retry(run->cpu);
        return NEXT_STEP; /* or it might be this page that is translated and protected again */
    }
    return stop_for_fault(run, fault_access(address, access));
}

static enum next after_fault(struct run *run)
{
    static const uint8_t TABLE_JUMP[] = {TABLE_JUMP_BYTES}, TABLE_PUSH[] = {TABLE_PUSH_BYTES};
    const struct site *site = run->site = arenas_find_site(host_fault.pc);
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

enum next leave_translated_code(struct run *run)
{
    if (switch_frame.left_by == LEFT_BY_EXIT)
        return after_exit(run);
    if (SLOTS->left_from)
        return after_miss(run, arenas_find_site((uintptr_t)cache_pointer(SLOTS->left_from)), false);
    return switch_frame.left_by == LEFT_BY_MISS ? after_stray_branch(run, TABLE_MISS)
                                                : after_fault(run);
}
