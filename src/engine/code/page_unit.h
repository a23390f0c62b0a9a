/* The units of one page each, for code that may change: see unit.h. */
#pragma once

#include "engine/code/unit.h"

/* Null if there is no code in the page. */
struct unit *page_unit_for(guest_addr start);

void page_unit_note_translated(struct unit *unit, guest_addr start, guest_addr end);
void page_units_suspend(guest_addr start, guest_addr end);
