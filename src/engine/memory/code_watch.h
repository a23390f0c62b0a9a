/* Notices every way in which translated code can change, and tells the translator first.
 *
 * A watched page is write-protected on the host in each writable view of it, in every process.
 * Processes learn of each other's watches and writes from a shared log, which they read when they
 * get the baton. A change that could concern a process in flight first waits for it. */
#pragma once

#include "engine/memory/space.h"

/* `suspend` means that code in the range may change or cease to be executable, and has to be
 * watched anew and compared before it runs again. */
void code_watch_init(void (*suspend)(guest_addr start, guest_addr end));

/* Starts to watch an executable page. False if the host has no room to protect it. */
bool code_watch_page(guest_addr page);

/* Lifts the protection, ahead of a write. Returns whether any page in the range had it. */
bool code_watch_allow_writes(guest_addr start, guest_addr end);

/* Before the range is unmapped, replaced, discarded or given other rights. */
void code_watch_forget(guest_addr start, guest_addr end);

/* After a mapping has been made, or made writable. */
void code_watch_new_view(const struct mapping *mapping);

void code_watch_backing_changed(struct backing *backing);
void code_watch_backing_moved(struct backing *backing);

/* When this process gets the baton. */
void code_watch_catch_up(void);

/* Whether this address space maps, or once mapped, something that another may write through memory.
 */
bool code_watch_shares_memory(void);
