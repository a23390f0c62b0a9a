/* The jump table: a host address for each byte of guest code, so that an indirect branch is
 * `jmp gs:[r10*8]`. Its pages are zero until used, and a jump to 0 faults; in a page that is in
 * use, empty entries lead to `switch_miss`, which is much cheaper. */
#pragma once

#include "engine/memory/layout.h"
#include "engine/x86/cpu.h"

void table_init(void);

static inline bool table_covers(guest_addr address)
{
    return address < LAYOUT_LOW_END;
}

/* These do nothing to an address that the table does not cover. `table_set` returns whether it took
 * a new page. */
bool table_set(guest_addr address, const uint8_t *host);
void table_unset(guest_addr address);

/* A slice is a part of the table that several processes can use. */
void *table_new_slice(guest_addr start, guest_addr end);
void table_attach_slice(void *slice, guest_addr start, guest_addr end);
void table_detach_slice(guest_addr start, guest_addr end);
void table_clear_slices(void);
