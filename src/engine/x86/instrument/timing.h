/* Describes x86 instructions to the processor model. */
#pragma once

#include "engine/probes/cycles/timing.h"
#include "engine/x86/decode/decode.h"

struct op_timing timing_describe(const struct full_instruction *full);

/* The bytes that each round of a `rep movs` or `rep stos` stores; 0 for any other instruction. */
unsigned timing_copied_bytes(const struct instruction *instruction);
