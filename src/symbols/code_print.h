/* Tells whether two builds ran the same code on the same data, wherever the linker put them.
 *
 * A print covers the functions that ran and the file's data. Each address in them is replaced by
 * what it points to: a function, a variable or a literal. Left out are functions that did not run,
 * and the literals and jump tables that only those use. In doubt something is kept, so unequal
 * prints prove nothing. */
#pragma once

#include "symbols/objects.h"

struct code_print {
    uint64_t contents; /* equal if nothing but the places differs */
    uint64_t places;
};

/* Adds the file `object` to the print, with those of its functions that are in `code->functions`.
 * The order of the files does not matter. Gives false if it has no sections to go by. */
bool code_print_add(struct code_print *print, const struct code_objects *code, uint32_t object);
