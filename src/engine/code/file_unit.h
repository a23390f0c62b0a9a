/* The units that processes share, for the code of unchanged files: see unit.h. */
#pragma once

#include "base/list.h"
#include "engine/code/unit.h"
#include "engine/memory/space.h"

struct file_unit {
    struct unit unit;
    struct list_node in_run;
    const struct backing *backing;
    uint64_t version, offset;
    char *table_slice;
    uint64_t *page_hashes;     /* of the pages that code was translated from, or 0 */
    uint64_t translated_bytes; /* of guest code */
    uint64_t saved_name;       /* or 0, if its translations are not to be saved */
    uint64_t loaded_bytes;     /* the part of `translated_bytes` that an earlier run did */
    uint8_t *unpublished;      /* null, or by chunk: the tables that may lack loaded entries */
    uint64_t chunks_needed;
};

enum unpublished {
    UNPUBLISHED_JUMPS = 1,
    UNPUBLISHED_RETURNS = 2,
};

/* The unit that this process has attached, or null. */
struct unit *file_unit_find(guest_addr address);

/* Null if the mapping's code is not sure to be that of its file. */
struct unit *file_unit_attach(const struct mapping *mapping);
void file_units_detach(guest_addr start, guest_addr end);

/* For an attached unit that has no arena, or a full one. */
void file_unit_make_room(struct unit *unit);

/* Pages of the tables cost more than all else in loading, and a program uses only some of what was
 * saved. So loaded entries go into a table when the first one near them does. */
void file_unit_publish_around(struct unit *unit, guest_addr address, enum unpublished table);

void file_unit_note_translated(struct unit *unit, guest_addr start, guest_addr end);
uint64_t file_unit_page_hash(guest_addr page);

/* Of `struct file_unit` by `in_run`. */
struct list *file_units_all(void);

/* When no process stands inside translated code. */
void file_units_flush(void);
