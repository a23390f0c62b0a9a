/* From addresses to source lines. libdw's own look-up needs .debug_aranges, which Clang and Go do
 * not write, so this indexes the compilation units itself. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

struct source_line {
    const char *file; /* null if unknown; lasts as long as the table */
    unsigned line;
};

struct line_table;

/* `dwarf` may be null. */
struct line_table *line_table_create(Dwarf *dwarf);
void line_table_free(struct line_table *table);

bool line_table_is_empty(const struct line_table *table);
struct source_line line_table_find(struct line_table *table, uint64_t address);

/* The compilation unit there, or null. The answer holds for the next `*bytes`. */
Dwarf_Die *line_table_unit(const struct line_table *table, uint64_t address, uint64_t *bytes);

/* From two attributes of `die`, or of what that is an instance of. */
struct source_line line_table_read(struct line_table *table, Dwarf_Die *die, unsigned file_name,
                                   unsigned line_name);
