/* What system calls cost the modelled kernel, beyond entering it. */
#pragma once

#include "engine/cpu/cpu.h"

/* Ahead of the call, which may never return; and after it, for the bytes that it moved. */
uint64_t price_of_call(const struct system_call *call);
uint64_t price_of_result(const struct system_call *call, long result);
