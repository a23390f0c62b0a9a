/* Results that differ between vendors. The host runs the instruction, which settles its faults and
 * side effects, and its result is then replaced by the virtual CPU's: for estimates that of
 * state/estimates.h, and for x87 transcendentals the true value, rounded to nearest. */
#pragma once

#include "engine/x86/decode/decode.h"

struct vendor_inputs {
    struct full_instruction full;
    union {
        uint32_t lanes[8];
        long double stack[2];
    };
};

/* Ahead of a SPECIAL_BY_VENDOR instruction, and once it has completed. */
void vendor_read_inputs(struct vendor_inputs *inputs, const struct cpu *cpu,
                        const struct instruction *instruction);
void vendor_correct(const struct vendor_inputs *inputs, struct cpu *cpu);
