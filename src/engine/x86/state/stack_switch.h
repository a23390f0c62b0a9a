/* Switches between the engine's own stacks. `swapcontext` would make a system call each time. */
#pragma once

#include <stdint.h>

/* Stores where to resume this stack in `save`, and resumes another. */
void stack_switch(void **save, void *resume);

/* Where to resume a new stack, whose `top` is aligned, so that it calls `entry`. */
static inline void *stack_prepare(void *top, void (*entry)(void))
{
    enum {
        SAVED_REGISTERS = 6
    };
    uintptr_t *words = top;

    words[-1] = 0; /* `entry` does not return */
    words[-2] = (uintptr_t)entry;
    return words - 2 - SAVED_REGISTERS;
}
