/* The x87, SSE and AVX state, between the host's xsave area and the guest's. The guest's copy is
 * made from values alone: no in-use bit, mask, offset or code address of the host's shows in it. */
#pragma once

#include "engine/x86/state/registers.h"

enum {
    XSTATE_X87 = 1 << 0,
    XSTATE_SSE = 1 << 1,
    XSTATE_AVX = 1 << 2,
    XSTATE_AVX512 = 7 << 5,
    XSTATE_FIRST_EXTENDED = 2,
    XSTATE_COUNT = 8,
    XSTATE_LEGACY_BYTES = 512,
    XSTATE_HEADER_END = 576,
};

enum xstate_format {
    XSTATE_LEGACY,
    XSTATE_STANDARD,
    XSTATE_COMPACT
};

extern const struct xstate_part {
    uint16_t offset, size;
} XSTATE_LAYOUT[XSTATE_COUNT];

/* False if the host cannot switch state as the translator needs. */
bool xstate_init(void);

/* The components that are switched with each thread. */
uint64_t xstate_live_components(void);

/* For a program that goes beyond the virtual CPU: makes all that the host has live. */
void xstate_widen(void);

/* Ahead of the engine's own arithmetic: the processor still has the guest's modes and x87 stack. */
void xstate_reset_host(void);

size_t xstate_area_bytes(enum xstate_format format, uint64_t components);

/* The format and contents that an xsave area's header claims. */
enum xstate_format xstate_area_format(const void *area, uint64_t *components);

/* These touch only the given components, as the instructions do. */
void xstate_save(const struct cpu *cpu, void *area, enum xstate_format format, uint64_t components);
bool xstate_load(struct cpu *cpu, const void *area, enum xstate_format format, uint64_t components);
