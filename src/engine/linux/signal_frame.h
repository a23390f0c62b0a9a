/* The current thread's signal frames, as Linux lays them out on x86-64. */
#pragma once

#include "engine/task/signal_state.h"

/* Enters the handler, which will return to `mask`. False if the frame cannot be written. */
bool signal_frame_push(const struct signal_action *action, const siginfo_t *info, uint64_t mask);

/* Undoes that, for rt_sigreturn. False if the frame is malformed. */
bool signal_frame_pop(void);

/* As sigaltstack gets and sets it, judged by the present stack pointer. */
struct signal_stack signal_stack_get(void);
long signal_stack_set(const struct signal_stack *stack);
