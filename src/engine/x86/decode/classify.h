/* Sorts decoded instructions by how they have to be run. */
#pragma once

#include "engine/x86/decode/decode.h"

/* Sets `kind`, `special`, `x87` and `fuses`. */
void classify(struct instruction *instruction, const struct full_instruction *full);

/* Whether the register operand's old value plays no part. */
bool classify_replaces_whole_register(const struct full_instruction *full,
                                      const ZydisDecodedOperand *operand);

/* From now on, in all processes, instructions of this one's extension are ordinary. */
void classify_accept_extension(const struct full_instruction *full);
bool classify_has_accepted_any(void);
