/* The tables that take an indirect branch from a guest address to its translation, with an entry
 * for each byte of guest code. GS points between them.
 *
 * - Jumps: `gs:[r10*9]`. An odd stride leaves no wild target whose top bits drop out.
 * - Paired returns: `gs:[~r10*5]`. These are packed tighter, since there are many more: an entry is
 *   four bytes, and reads as wild if the next one is in use, which that of a real call never is.
 *
 * A page is zero until used. A branch to 0 or a wild address faults, and counts as a miss. In a
 * page of jumps that is in use, empty entries lead to `switch_miss`, which is much cheaper. */
#pragma once

#include "engine/memory/layout.h"
#include "engine/x86/state/registers.h"

/* Where a return goes when its entry has been taken away. */
#define TABLE_RETURN_MISS (LAYOUT_CACHE + 64 * KIB)

void table_init(void);

static inline bool table_covers(guest_addr address)
{
    return address < LAYOUT_LOW_END;
}

/* These do nothing to an address that the tables do not cover. A null `host` takes an entry away.
 */
void table_set_jump(guest_addr address, const uint8_t *host);
void table_set_return(guest_addr address, const uint8_t *host);

/* A slice is a part of both tables that several processes can use. */
char *table_new_slice(guest_addr start, guest_addr end);
void table_attach_slice(char *slice, guest_addr start, guest_addr end, bool with_returns);
void table_detach_slice(guest_addr start, guest_addr end);
void table_clear_slices(void);
