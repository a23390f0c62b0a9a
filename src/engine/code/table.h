/* The tables that take an indirect branch from a guest address to its translation. One serves jumps
 * and calls, and the other paired returns. Each has an entry for every byte of guest code, so a
 * look-up needs no search. The architecture's folder implements them. */
#pragma once

#include "engine/cpu/cpu.h"
#include "engine/memory/layout.h"

/* Where an entry leads that is empty, or has been taken away. */
#define TABLE_MISS (LAYOUT_CACHE + 64 * KIB)

/* Under sampling there is a second form of all code, with a table of jumps of its own and no paired
 * returns. */
enum code_form {
    FORM_FIRST,
    FORM_SECOND,
};

void table_init(void);
void table_use(enum code_form form);

static inline bool table_covers(guest_addr address)
{
    return address < LAYOUT_LOW_END;
}

/* These do nothing to an address that the tables do not cover. A null `translation` takes an entry
 * away.
 */
void table_set_jump(enum code_form form, guest_addr address, const uint8_t *translation);
void table_set_return(guest_addr address, const uint8_t *translation);

/* A slice is a part of both tables that several processes can use. */
char *table_new_slice(guest_addr start, guest_addr end);
void table_attach_slice(enum code_form form, char *slice, guest_addr start, guest_addr end,
                        bool with_returns);
void table_detach_slice(enum code_form form, guest_addr start, guest_addr end);
void table_clear_slices(void);

/* The size of the code that a paired return to `address` runs ahead of its entry. */
size_t landing_bytes(guest_addr address);
