/* When misses of the instruction cache are all that is wanted, translated code logs only the lines
 * that it enters, one after another. */
#pragma once

#include "engine/memory/guest.h"

enum {
    LINE_NUMBER_SHIFT = 8,
    LINE_ADDRESS_MASK = 0x7f, /* the low bits of the instruction's address */
    LINE_IS_SECOND = 0x80,    /* of one instruction, which is one miss at most */
    MOST_LOGGED_LINES = 1 << (32 - LINE_NUMBER_SHIFT),
};

/* For the line that holds `byte`, entered by the instruction at `address`. */
uint32_t line_log_entry(uint32_t owner, guest_addr byte, guest_addr address);

/* Takes in what the running thread ran. */
void probes_consume_lines(const uint32_t *entries, size_t count);
