/* x87 transcendentals, whose results differ between vendors. The host runs the instruction, which
 * settles its faults and side effects, and its result is then replaced by the true value, rounded
 * to nearest. */
#pragma once

#include "engine/x86/decode/decode.h"

struct vendor_inputs {
    ZydisMnemonic mnemonic;
    long double stack[2];
};

/* Ahead of a SPECIAL_BY_VENDOR instruction, and once it has completed. */
void vendor_read_inputs(struct vendor_inputs *inputs, const struct cpu *cpu,
                        const struct instruction *instruction);
void vendor_correct(const struct vendor_inputs *inputs, struct cpu *cpu);
