/* Which of the guest's pages are in memory, by the rules of a Linux with small pages and no swap.
 * The host's own faults cannot tell, since they depend on its settings and its load. So a page is
 * kept out of reach on the host until it is first read, and again until it is first written.
 *
 * This is off unless something asks for faults or memory. Executable mappings are left out. */
#pragma once

#include "base/alloc.h"
#include "engine/memory/space.h"

extern bool residence_is_tracked;

/* What has happened since it was last taken. */
extern struct residence_news {
    uint64_t faults, file_faults; /* the second are among the first */
    uint64_t populated_pages;
} residence_news;

#define RESIDENCE_NOWHERE UINT64_MAX

/* Pages that came, went or moved. They are listed only for a peak, and whoever reads them empties
 * the list. */
struct residence_change {
    guest_addr from, to;
    uint64_t bytes;
};

typedef VECTOR(struct residence_change) residence_change_list;

extern bool residence_lists_changes;
extern residence_change_list residence_changes;

/* Ahead of an access that the guest's rights allow. Gives whether the host would have refused it.
 */
bool residence_touch(guest_addr start, guest_addr end, bool writes);

/* After the host has given the range its full rights, as a mapping is made or changed. */
void residence_guard(guest_addr start, guest_addr end);

void residence_populate(guest_addr start, guest_addr end);
void residence_forget(guest_addr start, guest_addr end);
void residence_move(guest_addr from, uint64_t size, guest_addr to);

/* Ahead of a fork, after which both sides copy what they write; and in the child. */
void residence_before_fork(void);
void residence_enter_child(void);

bool residence_has(guest_addr page);
uint64_t residence_pages(void);

/* How much of a buffer a host call may fill at once, so that no more than a page is touched in
 * vain. */
size_t residence_limit_buffer(guest_addr start, size_t size);

/* How many pages have come in since this one did; UINT32_MAX if that is long ago. */
uint32_t residence_age(guest_addr address);
