/* Guest code to host code. */
#pragma once

#include "engine/code/unit.h"
#include "engine/x86/emit/builder.h"

/* Translates a superblock from `start`, which becomes an entry of the unit with this lag. */
struct entry *translate_superblock(struct unit *unit, guest_addr start, int32_t lag);

/* Translates code that has an entry once more, if it soon ends in a jump anyway. */
bool translate_short_tail(struct unit *unit, guest_addr start, int32_t lag);

/* Code that runs one instruction and leaves, with no check of the budget. Good until the next. */
const uint8_t *translate_step(const struct instruction *instruction);
