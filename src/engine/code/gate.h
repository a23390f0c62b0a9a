/* Lets several processes use the shared code cache at once. Any number may run its code, while one
 * adds to it. Taking code away needs all others to have left.
 *
 * All of this is skipped while only one process runs. */
#pragma once

#include "engine/cpu/cpu.h"

/* Whether another process may be running shared code just now, so that it may change only in steps
 * that are each safe to see. */
static inline bool gate_has_company(void)
{
    return cpu_setting.has_company;
}

/* Before looking up or making code. */
void gate_close(void);

/* Opens it again, to run that code, which stays until `gate_leave`. */
void gate_enter(void);
void gate_leave(void);
void gate_open(void);

/* With the gate closed. */
void gate_await_empty(void);

/* Whether a process was ended while it changed the cache. */
bool gate_is_stuck(void);
