/* A unit is a range of guest code that is translated, and thrown away, as a whole.
 *
 * Direct branches are linked only within a unit; all else enters it through the jump table. So
 * taking its table entries away puts it out of reach, and no link ever has to be undone.
 *
 * - A mapping of a file that nobody has changed is one unit, shared by all processes that map that
 *   file at that address.
 * - Other code is a unit a page, private to its process. A write to the page, or a change of its
 *   rights, suspends the unit; it resumes if the bytes that it translated turn out the same.
 * - A page that is written too often for that has instructions that check their own bytes. */
#pragma once

#include "engine/code/arena.h"
#include "engine/code/entries.h"
#include "engine/code/table.h"

struct unit {
    guest_addr start, end;
    guest_addr readable_end; /* its last instruction may reach into the next page */
    struct arena *arena;     /* a shared unit has none until it is used */
    struct entries entries;
    enum code_form form;
    bool is_shared;
    bool checks_itself;
    bool pairs_returns; /* see calls.c */
};

extern uint64_t units_own_generation, units_shared_generation;

/* Changes whenever translations are thrown away or put out of reach. */
static inline uint64_t units_generation(void)
{
    return units_own_generation + units_shared_generation;
}

void units_start_generation(void);

void units_init(void);
bool units_pair_returns(void);

/* For good, in this process. Each call whose return is not paired would leave the host's stack of
 * predictions one off, which costs more than pairs gain. */
void units_stop_pairing(void);

/* That of the units which `unit_for` gives. */
extern enum code_form units_form;
void units_use_form(enum code_form form);

/* The unit for `address`, ready to run and with room to translate, or null if there is no code. */
struct unit *unit_for(guest_addr address);

static inline bool unit_contains(const struct unit *unit, guest_addr address)
{
    return address - unit->start < unit->end - unit->start;
}

static inline size_t unit_page_count(const struct unit *unit)
{
    return (unit->end - unit->start) / PAGE_BYTES;
}

/* Puts the code in the range out of reach, until it is known to be as it was translated. */
void units_suspend(guest_addr start, guest_addr end);

void unit_note_translated(struct unit *unit, guest_addr start, guest_addr end);

/* Lets indirect branches reach `entry`, which has no lag. */
void unit_publish(struct unit *unit, guest_addr address, struct entry *entry);
void unit_publish_return(struct unit *unit, guest_addr address, struct entry *entry,
                         const uint8_t *landing);

/* For an instruction that found its own bytes changed. */
void unit_discard_page(guest_addr address);

/* Tells the units how many instructions ran, by which they judge what is often. */
void units_pass_time(uint64_t instructions);

/* Throws away all translations of this process, and all shared ones. */
void units_flush(void);
void units_flush_private(void);
