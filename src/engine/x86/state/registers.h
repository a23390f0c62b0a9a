/* A guest thread's registers, while it is not running. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/cpu/cpu.h"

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

/* The x87, SSE and AVX state, as the virtual CPU's `xsave` lays it out. */
size_t cpu_state_bytes(void);
uint64_t cpu_state_components(void);
void cpu_save_state(const struct cpu *cpu, void *area);
void cpu_reset_state(struct cpu *cpu);

/* Loads `components` as `xrstor` would and resets the others. False if the area is malformed. */
bool cpu_load_state(struct cpu *cpu, const void *area, uint64_t components);
