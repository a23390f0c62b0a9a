#include "engine/code/unit.h"

#include <sys/mman.h>

#include "engine/code/file_unit.h"
#include "engine/code/gate.h"
#include "engine/code/page_unit.h"
#include "engine/code/table.h"
#include "engine/machine/settings.h"
#include "engine/memory/code_watch.h"
#include "engine/memory/shared.h"

enum {
    LARGE_PROGRAM_BYTES = 8 << 20,  /* of code in one file */
    SHARED_TABLE_ENTRIES = 1 << 20, /* bounds the memory of a run of very many programs */
};

uint64_t units_own_generation;
RUN_SHARED uint64_t units_shared_generation;
enum code_form units_form;

static RUN_SHARED size_t shared_table_entries;
static bool pairs_returns; /* in all units of this process, or calls and returns would not match */
static bool has_stopped_pairing;
static struct unit *last_unit;

bool units_pair_returns(void)
{
    return pairs_returns && units_form == FORM_FIRST;
}

void units_start_generation(void)
{
    units_own_generation++;
    last_unit = NULL;
}

void units_use_form(enum code_form form)
{
    table_use(units_form = form);
    units_start_generation();
}

void units_suspend(guest_addr start, guest_addr end)
{
    file_units_detach(start, end);
    page_units_suspend(start, end);
    units_start_generation();
}

void units_init(void)
{
    code_watch_init(units_suspend);
}

static void flush_shared(void)
{
    gate_await_empty();
    units_shared_generation++;
    file_units_flush();
    shared_table_entries = 0;
}

void units_flush(void)
{
    units_flush_private();
    flush_shared();
}

static void set_pairing(bool pairs)
{
    file_units_detach(0, LAYOUT_LOW_END);
    units_flush_private();
    pairs_returns = pairs;
}

void units_stop_pairing(void)
{
    has_stopped_pairing = !(settings->debug & DEBUG_PAIRED_RETURNS);
    if (pairs_returns && has_stopped_pairing)
        set_pairing(false);
}

static bool wants_paired_returns(const struct mapping *mapping)
{
    return settings->debug & DEBUG_PAIRED_RETURNS ||
           (mapping->backing && mapping->end - mapping->start >= LARGE_PROGRAM_BYTES);
}

static struct unit *find_unit(guest_addr address)
{
    struct unit *unit = file_unit_find(address);

    if (unit)
        return unit;

    const struct mapping *mapping = space_find(address);
    if (!mapping || !(mapping->protection & PROT_EXEC))
        return NULL;
    if (!pairs_returns && !has_stopped_pairing && units_form == FORM_FIRST &&
        wants_paired_returns(mapping))
        set_pairing(true);
    unit = file_unit_attach(mapping);
    return unit ? unit : page_unit_for(ALIGN_DOWN(address, PAGE_BYTES));
}

struct unit *unit_for(guest_addr address)
{
    if (UNLIKELY(!arena_has_room(&shared_arena) || shared_table_entries > SHARED_TABLE_ENTRIES))
        flush_shared();
    if (UNLIKELY(!arena_has_room(&private_arena)))
        units_flush_private();
    if (!last_unit || !unit_contains(last_unit, address))
        last_unit = find_unit(address);
    if (last_unit && UNLIKELY(!last_unit->arena || !arena_has_room(last_unit->arena)))
        file_unit_make_room(last_unit);
    return last_unit;
}

void unit_note_translated(struct unit *unit, guest_addr start, guest_addr end)
{
    (unit->is_shared ? file_unit_note_translated : page_unit_note_translated)(unit, start, end);
}

void unit_publish(struct unit *unit, guest_addr address, struct entry *entry)
{
    entry->in_jumps = true;
    table_set_jump(unit->form, address, entry_code(entry));
    shared_table_entries += unit->is_shared;
    if (unit->is_shared)
        file_unit_publish_around(unit, address, UNPUBLISHED_JUMPS);
}

void unit_publish_return(struct unit *unit, guest_addr address, struct entry *entry,
                         const uint8_t *landing)
{
    entry->in_returns = true;
    table_set_return(address, landing);
    shared_table_entries += unit->is_shared;
    if (unit->is_shared)
        file_unit_publish_around(unit, address, UNPUBLISHED_RETURNS);
}
