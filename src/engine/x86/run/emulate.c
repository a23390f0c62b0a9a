#include "engine/x86/run/emulate.h"

#include <signal.h>
#include <string.h>

#include "base/macros.h"
#include "engine/probes/probes.h"
#include "engine/x86/state/cpuid.h"
#include "engine/x86/state/fault.h"
#include "engine/x86/state/machine.h"
#include "engine/x86/state/xstate.h"

/* Linux's segments. */
enum {
    CODE_32 = 0x23,
    USER_DATA = 0x2b,
    CODE_64 = 0x33,
    CORE_NUMBER = 0x7b,
    PRIVILEGE_BITS = 3
};

/* Arithmetic, trap, direction, nested task, alignment and ID. */
enum {
    FLAGS_USER = 0x244dd5
};

struct emulation {
    struct cpu *cpu;
    struct stop *stop;
    struct full_instruction full;
    guest_addr next;
    bool takes_request;
    bool traps; /* the fault comes after the instruction, which completes */
};

static bool raise_fault(struct emulation *e, struct fault fault)
{
    e->stop->reason = STOP_FAULT;
    e->stop->fault = fault;
    return false;
}

static bool refuse_32_bits(struct emulation *e, const char *refusal)
{
    e->stop->reason = STOP_REFUSED;
    e->stop->refusal = refusal;
    return false;
}

static guest_addr operand_address(const struct emulation *e, int index)
{
    return decode_operand_address(&e->full, index, e->cpu, e->next);
}

static bool load(struct emulation *e, guest_addr from, void *to, size_t size)
{
    return guest_read(from, to, size) ||
           raise_fault(e,
                       fault_access(from + guest_readable_bytes(from, size) % size, ACCESS_READ));
}

static bool store(struct emulation *e, guest_addr to, const void *from, size_t size)
{
    return guest_write(to, from, size) ||
           raise_fault(e, fault_access(to + guest_writable_bytes(to, size) % size, ACCESS_WRITE));
}

static void set_destination(struct emulation *e, uint64_t value)
{
    const ZydisDecodedOperand *operand = &e->full.operands[0];
    uint64_t *reg = &e->cpu->regs[decode_general_register(operand->reg.value)];

    if (operand->size == 16)
        *reg = (*reg & ~0xffffULL) | (uint16_t)value;
    else
        *reg = operand->size == 32 ? (uint32_t)value : value;
}

static bool set_pair(struct cpu *cpu, uint64_t value)
{
    cpu->regs[RAX] = (uint32_t)value;
    cpu->regs[RDX] = value >> 32;
    return true;
}

static void set_flags(struct cpu *cpu, uint64_t mask, uint64_t value)
{
    cpu->flags = (cpu->flags & ~mask) | (value & mask);
}

static bool run_cpuid(struct cpu *cpu)
{
    struct cpuid_answer answer = cpuid_ask(cpu->regs[RAX], cpu->regs[RCX], cpu_setting.core);

    cpu->regs[RAX] = answer.eax;
    cpu->regs[RBX] = answer.ebx;
    cpu->regs[RCX] = answer.ecx;
    cpu->regs[RDX] = answer.edx;
    return true;
}

static bool run_segment_limit(struct emulation *e)
{
    const ZydisDecodedOperand *source = &e->full.operands[1];
    uint16_t selector;

    if (source->type == ZYDIS_OPERAND_TYPE_REGISTER)
        selector = e->cpu->regs[decode_general_register(source->reg.value)];
    else if (!load(e, operand_address(e, 1), &selector, sizeof selector))
        return false;
    selector |= PRIVILEGE_BITS;

    bool flat = selector == CODE_32 || selector == USER_DATA || selector == CODE_64;
    if (flat || selector == CORE_NUMBER)
        set_destination(e, flat ? UINT32_MAX : cpu_setting.core);
    set_flags(e->cpu, FLAG_ZERO, flat || selector == CORE_NUMBER ? FLAG_ZERO : 0);
    return true;
}

/* Reads `count` stack words of the instruction's operand size, without popping them. */
static bool read_stack(struct emulation *e, uint64_t *words, size_t count)
{
    size_t size = e->full.zydis.operand_width / 8;

    for (size_t i = 0; i < count; i++) {
        words[i] = 0;
        if (!load(e, e->cpu->regs[RSP] + i * size, &words[i], size))
            return false;
    }
    return true;
}

static uint64_t flags_of_operand_size(const struct emulation *e)
{
    return e->full.zydis.operand_width == 16 ? FLAGS_USER & 0xffff : FLAGS_USER;
}

static bool run_pop_flags(struct emulation *e)
{
    uint64_t flags;

    if (!read_stack(e, &flags, 1))
        return false;
    e->cpu->regs[RSP] += e->full.zydis.operand_width / 8;
    set_flags(e->cpu, flags_of_operand_size(e), flags);
    return true;
}

static bool check_far_target(struct emulation *e, uint16_t selector, guest_addr target)
{
    if ((selector | PRIVILEGE_BITS) == CODE_32)
        return refuse_32_bits(e, "switches to 32-bit mode");
    if ((selector | PRIVILEGE_BITS) != CODE_64)
        return raise_fault(e, fault_protection(selector & ~PRIVILEGE_BITS));
    return address_is_canonical(target) || raise_fault(e, fault_protection(0));
}

static bool run_far_return(struct emulation *e, bool from_interrupt)
{
    enum {
        TARGET,
        SELECTOR,
        FLAGS,
        STACK,
        STACK_SELECTOR,
        WORD_COUNT
    };
    uint64_t words[WORD_COUNT];

    if (!read_stack(e, words, from_interrupt ? WORD_COUNT : FLAGS) ||
        !check_far_target(e, words[SELECTOR], words[TARGET]))
        return false;
    e->next = words[TARGET];
    if (from_interrupt) {
        set_flags(e->cpu, flags_of_operand_size(e), words[FLAGS]);
        e->cpu->regs[RSP] = words[STACK];
    } else {
        e->cpu->regs[RSP] += e->full.zydis.operand_width / 4 + e->full.zydis.raw.imm[0].value.u;
    }
    return true;
}

static bool run_far_branch(struct emulation *e, bool calls)
{
    size_t size = e->full.zydis.operand_width / 8;
    guest_addr pointer = operand_address(e, 0), target = 0, stack = e->cpu->regs[RSP];
    uint64_t selector = 0, own_selector = CODE_64;

    if (!load(e, pointer, &target, size) || !load(e, pointer + size, &selector, 2) ||
        !check_far_target(e, selector, target))
        return false;
    if (calls) {
        if (!store(e, stack - size, &own_selector, size) ||
            !store(e, stack - 2 * size, &e->next, size))
            return false;
        e->cpu->regs[RSP] -= 2 * size;
    }
    e->next = target;
    return true;
}

static bool run_interrupt(struct emulation *e, uint64_t vector)
{
    enum {
        SYSCALL_32 = 0x80,
        FROM_INTERRUPT_TABLE = 2
    };

    if (vector == SYSCALL_32)
        return refuse_32_bits(e, "makes a 32-bit system call (int 0x80)");
    if (vector != TRAP_NUMBER_BREAKPOINT && vector != TRAP_NUMBER_OVERFLOW)
        return raise_fault(e, fault_protection(vector << 3 | FROM_INTERRUPT_TABLE));
    e->traps = true;
    return raise_fault(e, (struct fault){vector == TRAP_NUMBER_BREAKPOINT ? SIGTRAP : SIGSEGV,
                                         SI_KERNEL, 0, vector, 0});
}

static uint64_t requested_components(const struct cpu *cpu, enum xstate_format format)
{
    return format == XSTATE_LEGACY ? XSTATE_X87 | XSTATE_SSE : (uint32_t)cpu->regs[RAX];
}

static bool check_area_alignment(struct emulation *e, guest_addr area, enum xstate_format format)
{
    return area % (format == XSTATE_LEGACY ? 16 : 64) == 0 || raise_fault(e, fault_protection(0));
}

static bool run_save_state(struct emulation *e, enum xstate_format format)
{
    uint8_t area[CPU_STATE_BYTES];
    guest_addr address = operand_address(e, 0);
    uint64_t components = requested_components(e->cpu, format);
    size_t size = xstate_area_bytes(format, components);

    if (!check_area_alignment(e, address, format) || !load(e, address, area, size))
        return false;
    xstate_save(e->cpu, area, format, components);
    return store(e, address, area, size);
}

static bool run_load_state(struct emulation *e, enum xstate_format format)
{
    uint8_t area[CPU_STATE_BYTES];
    guest_addr address = operand_address(e, 0);
    uint64_t components = requested_components(e->cpu, format), present = 0;

    if (!check_area_alignment(e, address, format) ||
        !load(e, address, area, xstate_area_bytes(format, 0)))
        return false;
    if (format != XSTATE_LEGACY)
        format = xstate_area_format(area, &present);
    if (format == XSTATE_STANDARD)
        present &= components;
    return load(e, address, area, xstate_area_bytes(format, present)) &&
           (xstate_load(e->cpu, area, format, components) || raise_fault(e, fault_protection(0)));
}

/* Valgrind's form: four rotations of rdi, then this `xchg rbx, rbx`. */
static bool run_client_request(struct emulation *e)
{
    static const uint8_t PREAMBLE[] = {0x48, 0xc1, 0xc7, 3,  0x48, 0xc1, 0xc7, 13,
                                       0x48, 0xc1, 0xc7, 61, 0x48, 0xc1, 0xc7, 51};
    uint8_t before[sizeof PREAMBLE];
    struct cpu *cpu = e->cpu;

    if (!guest_read(cpu->rip - sizeof before, before, sizeof before) ||
        memcmp(before, PREAMBLE, sizeof before) != 0)
        return true;
    if (e->takes_request)
        cpu->regs[RDX] = probes_request(cpu->regs[RAX], cpu->regs[RDX]);
    else
        e->stop->reason = STOP_REQUEST;
    return e->takes_request;
}

/* It stops as a client request does, so that all before it has been counted. */
static bool run_read_counter(struct emulation *e)
{
    uint64_t value = 0;

    if (!e->takes_request) {
        e->stop->reason = STOP_REQUEST;
        return false;
    }
    return machine.read_counter(e->cpu->regs[RCX], &value) ? set_pair(e->cpu, value)
                                                           : raise_fault(e, fault_protection(0));
}

static bool run(struct emulation *e)
{
    struct cpu *cpu = e->cpu;

    switch (e->full.zydis.mnemonic) {
    case ZYDIS_MNEMONIC_CPUID:
        return run_cpuid(cpu);
    case ZYDIS_MNEMONIC_XGETBV:
        return (uint32_t)cpu->regs[RCX] == 0 ? set_pair(cpu, cpu_state_components())
                                             : raise_fault(e, fault_protection(0));
    case ZYDIS_MNEMONIC_RDRAND:
    case ZYDIS_MNEMONIC_RDSEED:
        set_destination(e, machine.random_word());
        set_flags(cpu, FLAGS_ARITHMETIC, FLAG_CARRY);
        return true;
    case ZYDIS_MNEMONIC_XCHG:
        return run_client_request(e);
    case ZYDIS_MNEMONIC_LSL:
        return run_segment_limit(e);
    case ZYDIS_MNEMONIC_RDPKRU:
        return set_pair(cpu, cpu->protection_keys);
    case ZYDIS_MNEMONIC_WRPKRU:
        cpu->protection_keys = cpu->regs[RAX];
        return true;
    case ZYDIS_MNEMONIC_XBEGIN: /* a transaction may always abort at once */
        cpu->regs[RAX] = 0;
        e->next += e->full.operands[0].imm.value.s;
        return true;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
        return run_pop_flags(e);
    case ZYDIS_MNEMONIC_FXSAVE:
    case ZYDIS_MNEMONIC_FXSAVE64:
        return run_save_state(e, XSTATE_LEGACY);
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64:
        return run_save_state(e, XSTATE_STANDARD);
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64:
        return run_save_state(e, XSTATE_COMPACT);
    case ZYDIS_MNEMONIC_FXRSTOR:
    case ZYDIS_MNEMONIC_FXRSTOR64:
        return run_load_state(e, XSTATE_LEGACY);
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64:
        return run_load_state(e, XSTATE_STANDARD);
    case ZYDIS_MNEMONIC_INT:
        return run_interrupt(e, e->full.operands[0].imm.value.u);
    case ZYDIS_MNEMONIC_INT3:
        return run_interrupt(e, TRAP_NUMBER_BREAKPOINT);
    case ZYDIS_MNEMONIC_INT1:
        e->traps = true;
        return raise_fault(e, (struct fault){SIGTRAP, TRAP_BRKPT, e->next, TRAP_NUMBER_DEBUG, 0});
    case ZYDIS_MNEMONIC_SYSENTER:
        return refuse_32_bits(e, "makes a 32-bit system call (sysenter)");
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return run_far_return(e, true);
    case ZYDIS_MNEMONIC_RET:
        return run_far_return(e, false);
    case ZYDIS_MNEMONIC_JMP:
    case ZYDIS_MNEMONIC_CALL:
        return run_far_branch(e, e->full.zydis.mnemonic == ZYDIS_MNEMONIC_CALL);
    default:
        return run_read_counter(e);
    }
}

bool emulate(struct cpu *cpu, const struct instruction *instruction, struct stop *stop,
             bool takes_request)
{
    struct emulation e;

    e.cpu = cpu;
    e.stop = stop;
    e.next = instruction_end(instruction);
    e.traps = false;
    e.takes_request = takes_request;
    decode_full(instruction, &e.full);

    bool goes_on = run(&e);
    if (goes_on || e.traps) {
        cpu->rip = e.next;
        stop->instructions++;
    }
    return goes_on;
}

void emulate_x87_pointer(struct cpu *cpu, const struct instruction *instruction)
{
    struct emulation e = {.cpu = cpu, .next = instruction_end(instruction)};
    uint32_t pointers[4] = {cpu->x87_rip};

    decode_full(instruction, &e.full);

    /* Three status words, then these four, all of the operand size. */
    size_t word_bytes = e.full.zydis.operand_width == 16 ? 2 : 4;
    if (word_bytes == 2)
        pointers[0] = (uint16_t)pointers[0];
    guest_write(operand_address(&e, 0) + 3 * word_bytes, pointers, 4 * word_bytes - 2);
    if (e.full.zydis.mnemonic == ZYDIS_MNEMONIC_FNSAVE)
        cpu->x87_rip = 0;
}
