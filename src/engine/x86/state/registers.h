/* One guest thread's processor, and running it. Knows nothing of Linux's calls. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/memory/guest.h"
#include "protocol/engine.h"

enum reg {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    REG_COUNT
};

enum {
    FLAG_CARRY = 1 << 0,
    FLAG_ZERO = 1 << 6,
    FLAG_TRAP = 1 << 8,
    FLAG_DIRECTION = 1 << 10,
    FLAG_RESUME = 1 << 16,
    FLAG_ALIGNMENT = 1 << 18,
    FLAGS_ARITHMETIC = 0x8d5,
    FLAGS_INITIAL = 0x202,
};

enum {
    CPU_STATE_BYTES = 2688
}; /* an xsave area up to AVX-512 */

struct cpu {
    uint64_t regs[REG_COUNT];
    guest_addr rip;
    uint64_t flags;
    guest_addr fs_base, gs_base;
    uint16_t fs_selector, gs_selector;
    uint32_t protection_keys;
    guest_addr x87_rip;                               /* of the last x87 instruction */
    _Alignas(64) uint8_t host_state[CPU_STATE_BYTES]; /* in the host's layout: see cpu_save_state */
};

enum stop_reason {
    STOP_BUDGET,  /* at the first stopping point with the budget spent */
    STOP_SYSCALL, /* completed and counted: rip is past it, rcx and r11 are set */
    STOP_PAUSE,   /* likewise */
    STOP_FAULT,
    STOP_REFUSED, /* at an instruction that steady cannot run */
};

/* As Linux would report it. */
struct fault {
    int signal, code;
    guest_addr address;
    uint64_t trap_number, error_code;
};

struct stop {
    enum stop_reason reason;
    uint64_t instructions; /* completed in this run */
    struct fault fault;
    const char *refusal;
};

/* What the processor needs from the machine around it. */
struct cpu_machine {
    enum cpu_model model;
    uint32_t cores;
    uint32_t debug;
    uint64_t (*ticks)(void); /* as of the start of the current run */
    uint64_t (*random_word)(void);
    uint32_t (*current_core)(void);
    void (*beyond_model)(const char *feature);
};

/* Returns null, or the first feature of the model that the host lacks. */
const char *cpu_init(const struct cpu_machine *given);

/* Call in each new host process before it first runs a guest. */
void cpu_enter_process(void);

void cpu_reset(struct cpu *cpu, guest_addr entry, guest_addr stack);

/* Runs until a stopping point at which `budget` instructions are spent, or another reason. */
void cpu_run(struct cpu *cpu, uint64_t budget, struct stop *stop);

/* Runs exactly `count` instructions unless it faults, or comes to a system call: it stops ahead of
 * that. The reason is STOP_BUDGET in both cases. */
void cpu_step(struct cpu *cpu, uint64_t count, struct stop *stop);

/* The x87, SSE and AVX state, as the virtual CPU's `xsave` lays it out. */
size_t cpu_state_bytes(void);
uint64_t cpu_state_components(void);
void cpu_save_state(const struct cpu *cpu, void *area);
void cpu_reset_state(struct cpu *cpu);

/* Loads `components` as `xrstor` would and resets the others. False if the area is malformed. */
bool cpu_load_state(struct cpu *cpu, const void *area, uint64_t components);
