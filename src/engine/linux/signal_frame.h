/* The current thread's signal frames. Each architecture lays them out as Linux does there. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/task/signal_state.h"

/* Enters the handler, which will return to `mask`. False if the frame cannot be written. */
bool signal_frame_push(const struct signal_action *action, const siginfo_t *info, uint64_t mask);

/* Undoes that, for rt_sigreturn. False if the frame is malformed. */
bool signal_frame_pop(void);

/* As sigaltstack gets and sets it, judged by the present stack pointer. */
struct signal_stack signal_stack_get(void);
long signal_stack_set(const struct signal_stack *stack);

/* Keeps what later frames show of the last fault. */
void signal_frame_note_fault(const struct fault *fault);
