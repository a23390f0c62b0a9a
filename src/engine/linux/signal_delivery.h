/* Acting on signals: handlers' frames, restarts, stops and deaths. For the run loop. */
#pragma once

#include "engine/cpu/cpu.h"

/* After every system call: puts `result` in the current thread's registers, restarting the call if
 * it says so, and acts on pending signals. Does not return if the thread dies. */
void signal_finish_syscall(int number, long result);

/* Between instructions, when `signal_interrupts` holds. Does not return if the thread dies. */
void signal_deliver_pending(void);

/* Delivers a fault of the current thread, which cannot be blocked or ignored. */
void signal_deliver_fault(const struct fault *fault);
