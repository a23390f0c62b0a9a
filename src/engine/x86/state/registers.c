/* The accessors of cpu.h, by Linux's convention for system calls on x86-64. */
#include "engine/x86/state/registers.h"

enum {
    SYSCALL_INSTRUCTION_BYTES = 2
};

_Static_assert(sizeof(struct cpu) <= CPU_BYTES && _Alignof(struct cpu) <= CPU_ALIGNMENT,
               "cpu.h leaves room for the registers");

void cpu_reset(struct cpu *cpu, guest_addr entry, guest_addr stack)
{
    *cpu = (struct cpu){.regs[RSP] = stack, .rip = entry, .flags = FLAGS_INITIAL};
    cpu_reset_state(cpu);
}

void cpu_copy(struct cpu *to, const struct cpu *from)
{
    *to = *from;
}

guest_addr cpu_address(const struct cpu *cpu)
{
    return cpu->rip;
}

guest_addr cpu_stack(const struct cpu *cpu)
{
    return cpu->regs[RSP];
}

void cpu_set_stack(struct cpu *cpu, guest_addr stack)
{
    cpu->regs[RSP] = stack;
}

void cpu_set_thread_pointer(struct cpu *cpu, guest_addr pointer)
{
    cpu->fs_base = pointer;
}

struct system_call cpu_system_call(const struct cpu *cpu)
{
    const uint64_t *regs = cpu->regs;

    return (struct system_call){(int)regs[RAX],
                                {regs[RDI], regs[RSI], regs[RDX], regs[R10], regs[R8], regs[R9]}};
}

void cpu_set_result(struct cpu *cpu, long result)
{
    cpu->regs[RAX] = result;
}

long cpu_result(const struct cpu *cpu)
{
    return (long)cpu->regs[RAX];
}

void cpu_restart_call(struct cpu *cpu, int number)
{
    cpu->regs[RAX] = number;
    cpu->rip -= SYSCALL_INSTRUCTION_BYTES;
}

guest_addr cpu_stop_address(const struct cpu *cpu, const struct stop *stop)
{
    return cpu->rip - (stop->reason == STOP_SYSCALL || stop->reason == STOP_PAUSE
                           ? SYSCALL_INSTRUCTION_BYTES
                           : 0);
}

void cpu_set_ticks(struct cpu *cpu, uint64_t ticks)
{
    cpu->regs[RAX] = (uint32_t)ticks;
    cpu->regs[RDX] = ticks >> 32;
}

uint64_t cpu_hash(const struct cpu *cpu)
{
    uint64_t hash = cpu->rip;

    for (int i = 0; i < REG_COUNT; i++)
        hash = (hash ^ hash >> 29) * 0x9e3779b97f4a7c15 + cpu->regs[i];
    return hash | 1;
}
