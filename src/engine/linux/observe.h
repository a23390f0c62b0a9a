/* Describes each system call, by the kinds of its arguments, to the debug log and to the digest. */
#pragma once

#include "engine/cpu/cpu.h"

/* Before and after the current thread makes the call. */
void observe_call(const struct system_call *call);
void observe_result(const struct system_call *call, long result);
