/* Joins translated code up as it is first reached. Each of these translates its target if need be,
 * and returns the entry at which to go on. */
#pragma once

#include "engine/code/unit.h"
#include "engine/x86/emit/builder.h"

/* For a direct branch that left by `exit`. */
struct entry *link_exit(struct unit *unit, struct exit *exit);

/* For an address that the table of jumps, or of returns, lacks. */
struct entry *link_indirect(struct unit *unit, guest_addr address);
struct entry *link_return(struct unit *unit, guest_addr address);

/* For the engine's own way in. */
struct entry *link_nothing(struct unit *unit, guest_addr address);
