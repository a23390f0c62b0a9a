/* Reads the guest's next instruction, as far as its pages allow. */
#pragma once

#include "engine/x86/decode/decode.h"

/* Decodes from a copy, in `bytes`, of what the guest may execute there. */
void fetch_instruction(struct instruction *instruction, guest_addr rip,
                       uint8_t bytes[LONGEST_INSTRUCTION]);
