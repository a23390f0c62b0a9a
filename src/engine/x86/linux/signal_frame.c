/* Signal frames as Linux lays them out on x86-64. */
#include "engine/linux/signal_frame.h"

#include <errno.h>
#include <string.h>

#include "engine/probes/probes.h"
#include "engine/task/signal.h"
#include "engine/x86/state/fault.h"

#define STACK_AUTODISARM (1U << 31)

enum {
    ACTION_HAS_RESTORER = 0x04000000,
    RED_ZONE_BYTES = 128,
    SMALLEST_STACK_BYTES = 2048,
    CODE_SELECTOR = 0x33,
    STACK_SELECTOR = 0x2b,
    CONTEXT_FLAGS = 7, /* UC_FP_XSTATE, UC_SIGCONTEXT_SS and UC_STRICT_RESTORE_SS */
    RESTORED_FLAGS = FLAGS_ARITHMETIC | FLAG_TRAP | FLAG_DIRECTION | FLAG_ALIGNMENT,
    LEGACY_COMPONENTS = 3, /* x87 and SSE */
    LEGACY_BYTES = 512,
};

/* The order of the general registers in a frame. */
static const enum reg frame_order[REG_COUNT] = {R8,  R9,  R10, R11, R12, R13, R14, R15,
                                                RDI, RSI, RBP, RBX, RDX, RAX, RCX, RSP};

struct context {
    uint64_t flags;
    guest_addr link;
    struct signal_stack stack;
    uint64_t regs[REG_COUNT];
    guest_addr rip;
    uint64_t cpu_flags;
    uint16_t cs, gs, fs, ss;
    uint64_t error_code, trap_number, old_mask;
    guest_addr fault_address, state;
    uint64_t reserved[8];
    uint64_t mask;
};

struct signal_frame {
    guest_addr return_address;
    struct context context;
    siginfo_t info;
};

/* An xsave area, with Linux's notes in the bytes that the processor leaves to software. */
struct state {
    _Alignas(64) uint8_t legacy[464];
    struct _fpx_sw_bytes notes;
    uint64_t components_in_use;
    uint8_t rest[CPU_STATE_BYTES + FP_XSTATE_MAGIC2_SIZE - LEGACY_BYTES - sizeof(uint64_t)];
};

static bool contains(const struct signal_stack *stack, guest_addr pointer)
{
    return pointer > stack->base && pointer - stack->base <= stack->size;
}

static bool is_on_signal_stack(guest_addr pointer)
{
    const struct signal_stack *stack = &current->signals.stack;

    return !(stack->flags & STACK_AUTODISARM) && contains(stack, pointer);
}

struct signal_stack signal_stack_get(void)
{
    struct signal_stack stack = current->signals.stack;

    stack.flags &= STACK_AUTODISARM;
    if (!stack.size)
        stack.flags |= SS_DISABLE;
    else if (is_on_signal_stack(thread_cpu(current)->regs[RSP]))
        stack.flags |= SS_ONSTACK;
    return stack;
}

long signal_stack_set(const struct signal_stack *stack)
{
    uint32_t mode = stack->flags & ~STACK_AUTODISARM;

    if (is_on_signal_stack(thread_cpu(current)->regs[RSP]))
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode != SS_DISABLE && stack->size < SMALLEST_STACK_BYTES)
        return -ENOMEM;
    current->signals.stack = (struct signal_stack){
        .base = mode == SS_DISABLE ? 0 : stack->base,
        .flags = stack->flags,
        .size = mode == SS_DISABLE ? 0 : stack->size,
    };
    return 0;
}

static bool write_state(const struct cpu *cpu, guest_addr address)
{
    const uint32_t end_mark = FP_XSTATE_MAGIC2;
    size_t size = cpu_state_bytes();
    struct state state;

    memset(&state, 0, sizeof state);
    cpu_save_state(cpu, &state);
    state.notes = (struct _fpx_sw_bytes){
        .magic1 = FP_XSTATE_MAGIC1,
        .extended_size = size + sizeof end_mark,
        .xstate_bv = cpu_state_components(),
        .xstate_size = size,
    };
    state.components_in_use |= LEGACY_COMPONENTS;
    memcpy((char *)&state + size, &end_mark, sizeof end_mark);
    return guest_write(address, &state, size + sizeof end_mark);
}

static bool has_extended_state(const struct _fpx_sw_bytes *notes, guest_addr address)
{
    uint32_t end_mark;

    return notes->magic1 == FP_XSTATE_MAGIC1 && notes->xstate_size > LEGACY_BYTES &&
           notes->xstate_size <= MIN(cpu_state_bytes(), notes->extended_size) &&
           guest_read(address + notes->xstate_size, &end_mark, sizeof end_mark) &&
           end_mark == FP_XSTATE_MAGIC2;
}

static bool read_state(struct cpu *cpu, guest_addr address)
{
    struct state state;

    if (!address) {
        cpu_reset_state(cpu);
        return true;
    }
    memset(&state, 0, sizeof state);
    if (!guest_read(address, &state, LEGACY_BYTES))
        return false;
    if (!has_extended_state(&state.notes, address)) {
        state.components_in_use = LEGACY_COMPONENTS;
        return cpu_load_state(cpu, &state, LEGACY_COMPONENTS);
    }
    return guest_read(address, &state, state.notes.xstate_size) &&
           cpu_load_state(cpu, &state, state.notes.xstate_bv & cpu_state_components());
}

static struct context describe(const struct cpu *cpu, guest_addr state, uint64_t mask)
{
    const struct thread_signals *signals = &current->signals;
    struct context context = {
        .flags = CONTEXT_FLAGS,
        .stack = signals->stack,
        .rip = cpu->rip,
        .cpu_flags = cpu->flags,
        .cs = CODE_SELECTOR,
        .ss = STACK_SELECTOR,
        .error_code = signals->error_code,
        .trap_number = signals->trap_number,
        .old_mask = mask,
        .fault_address = signals->fault_address,
        .state = state,
        .mask = mask,
    };

    for (int i = 0; i < REG_COUNT; i++)
        context.regs[i] = cpu->regs[frame_order[i]];
    return context;
}

bool signal_frame_push(const struct signal_action *action, const siginfo_t *info, uint64_t mask)
{
    struct cpu *cpu = thread_cpu(current);
    struct signal_stack *stack = &current->signals.stack;
    guest_addr top = cpu->regs[RSP] - RED_ZONE_BYTES;
    bool switches = (action->flags & SA_ONSTACK) && stack->size && !is_on_signal_stack(top);

    if (switches)
        top = stack->base + stack->size;
    guest_addr state = ALIGN_DOWN(top - cpu_state_bytes() - FP_XSTATE_MAGIC2_SIZE, 64);
    guest_addr address = ALIGN_DOWN(state - sizeof(struct signal_frame), 16) - sizeof(guest_addr);
    struct signal_frame frame = {action->restorer, describe(cpu, state, mask), *info};
    size_t size = action->flags & SA_SIGINFO ? sizeof frame : offsetof(struct signal_frame, info);

    if ((switches || is_on_signal_stack(cpu->regs[RSP])) && !contains(stack, address))
        return false;
    if (!(action->flags & ACTION_HAS_RESTORER) || !write_state(cpu, state) ||
        !guest_write(address, &frame, size))
        return false;
    probes_enter_signal(
        current->schedule.row,
        &(struct handler_entry){cpu->rip, cpu->regs[RSP], address, stack->base, stack->size});
    if (stack->flags & STACK_AUTODISARM)
        *stack = (struct signal_stack){.flags = SS_DISABLE};

    cpu->regs[RDI] = info->si_signo;
    cpu->regs[RSI] = address + offsetof(struct signal_frame, info);
    cpu->regs[RDX] = address + offsetof(struct signal_frame, context);
    cpu->regs[RAX] = 0;
    cpu->regs[RSP] = address;
    cpu->rip = action->handler;
    cpu->flags &= ~(uint64_t)(FLAG_DIRECTION | FLAG_TRAP | FLAG_RESUME);
    cpu_reset_state(cpu);
    return true;
}

bool signal_frame_pop(void)
{
    struct cpu *cpu = thread_cpu(current);
    struct context context;

    if (!guest_read(cpu->regs[RSP], &context, sizeof context))
        return false;
    signal_set_mask(context.mask);
    signal_stack_set(&context.stack);
    for (int i = 0; i < REG_COUNT; i++)
        cpu->regs[frame_order[i]] = context.regs[i];
    cpu->rip = context.rip;
    probes_leave_signal(current->schedule.row, cpu->regs[RSP]);
    cpu->flags = FLAGS_INITIAL | (context.cpu_flags & RESTORED_FLAGS);
    return read_state(cpu, context.state);
}

void signal_frame_note_fault(const struct fault *fault)
{
    current->signals.trap_number = fault->trap_number;
    current->signals.error_code = fault->error_code;
    if (fault->trap_number == TRAP_NUMBER_PAGE)
        current->signals.fault_address = fault->address;
}
