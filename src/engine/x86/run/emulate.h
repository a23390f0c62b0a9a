/* Instructions that would show the host, or take control from the translator. */
#pragma once

#include "engine/x86/decode/decode.h"

/* Runs a SPECIAL_EMULATED instruction, and adds it to `stop->instructions` if it completes. Returns
 * false, with the reason set, if the thread stops there. */
bool emulate(struct cpu *cpu, const struct instruction *instruction, struct stop *stop,
             bool takes_request);

/* After a SPECIAL_X87_POINTER instruction: replaces the host's addresses in what it stored. */
void emulate_x87_pointer(struct cpu *cpu, const struct instruction *instruction);
