/* Switches between the engine's own stacks. `swapcontext` would make a system call each time. */
#pragma once

/* Stores where to resume this stack in `save`, and resumes another. */
void stack_switch(void **save, void *resume);

/* Where to resume a new stack, whose `top` is aligned, so that it calls `entry`. */
void *stack_prepare(void *top, void (*entry)(void));
