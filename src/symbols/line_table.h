/* From addresses to source lines. libdw's own look-up needs .debug_aranges, which Clang and Go do
 * not write, so this indexes the compilation units itself. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/symbol_file.h"

struct line_table;

/* `dwarf` may be null. `shift` turns the file's addresses into those of its debug information. */
struct line_table *line_table_create(Dwarf *dwarf, uint64_t shift);
struct source_line line_table_find(struct line_table *table, uint64_t address);
void line_table_free(struct line_table *table);
