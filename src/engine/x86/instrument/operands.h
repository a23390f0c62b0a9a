/* An instruction as probes see it: its kind of branch, and the memory that it refers to. */
#pragma once

#include "engine/probes/stretch.h"
#include "engine/x86/decode/decode.h"

/* Within its segment. A missing register is REG_COUNT. */
struct address_form {
    enum reg base, index;
    uint8_t scale;
    bool is_short; /* wraps at 32 bits */
    int64_t displacement;
};

struct description {
    struct op op;
    struct data_access accesses[OP_MOST_ACCESSES]; /* reads first */
    struct address_form addresses[OP_MOST_ACCESSES];
    ZydisRegister lane_indexes, lane_mask; /* of a gather or scatter */
    uint32_t changed;                      /* a bit for each general register; under WATCH_DATA */
    int stack_shift; /* by which a push or pop moves the stack pointer, which is then not `changed`
                      */
};

/* Leaves out the accesses that the `enum watch` bits do not ask for. */
void instrument_describe(struct description *description, const struct instruction *instruction,
                         unsigned watch);

uint64_t instrument_evaluate(const struct address_form *form, const struct cpu *cpu);
