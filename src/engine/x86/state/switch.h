/* Between the engine and translated code.
 *
 * Translated code has the guest's registers, flags, stack and FS, except that r11 counts
 * instructions, r10 is scratch, and GS points to the jump table. switch.S includes this too. */
#pragma once

#define CPU_RIP 128
#define CPU_FLAGS 136
#define CPU_FS_BASE 144
#define CPU_GS_BASE 152
#define CPU_FS_SELECTOR 160
#define CPU_GS_SELECTOR 162
#define CPU_HOST_STATE 192

#define FRAME_CPU 0
#define FRAME_CODE 8
#define FRAME_SCRATCH 16
#define FRAME_COUNTER 24
#define FRAME_COMPONENTS 32
#define FRAME_ENGINE_STACK 40
#define FRAME_ENGINE_FS 48
#define FRAME_TABLE 56
#define FRAME_SEGMENTS 64
#define FRAME_RUNNING 65
#define FRAME_LEFT_BY 66
#define FRAME_RIGHTS 68

#define LEFT_BY_EXIT 0  /* r10 points to a `struct exit` */
#define LEFT_BY_MISS 1  /* r10 is a guest address that the jump table lacks */
#define LEFT_BY_FAULT 2 /* see `host_fault` */

#ifndef __ASSEMBLER__

#include "engine/x86/state/registers.h"

extern struct switch_frame {
    struct cpu *cpu;
    const uint8_t *code;
    uint64_t scratch, counter; /* r10 and r11 */
    uint64_t components;
    uintptr_t engine_stack, engine_fs, table;
    bool segments; /* load the guest's GS and selectors too: the jump table is out of reach */
    bool running;
    uint8_t left_by;
    uint32_t rights; /* see memory/guard.h */
} switch_frame;

extern struct host_fault {
    uintptr_t pc;
    struct fault fault;
} host_fault;

/* Catches the host's faults, and sets up FS and GS. False if the host cannot switch them. */
bool switch_init(void);

void switch_use_table(uintptr_t base);

/* Runs `switch_frame.code` until it leaves by one of the labels below. */
void switch_enter(void);

extern const uint8_t switch_exit[], switch_miss[], switch_fault[];

/* Translated code jumps here to have `estimates_serve` called, and goes on at r10. */
extern const uint8_t switch_estimates[];

#endif
