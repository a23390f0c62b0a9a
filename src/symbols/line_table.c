#include "symbols/line_table.h"

#include <dwarf.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/index_map.h"
#include "base/search.h"

struct unit_range {
    uint64_t start, end;
    Dwarf_Die unit;
};

struct line_table {
    uint64_t shift;
    VECTOR(struct unit_range) ranges;
    struct index_map joined; /* from a relative name to its index in `paths` */
    VECTOR(char *) paths;
};

struct line_table *line_table_create(Dwarf *dwarf, uint64_t shift)
{
    struct line_table *table = xcalloc(1, sizeof *table);
    struct unit_range range;
    Dwarf_Addr base = 0;

    table->shift = shift;
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &range.unit, NULL) == 0;)
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
            if (range.start && range.start < range.end) /* code that the linker dropped is at 0 */
                VECTOR_PUSH(&table->ranges, range);
    if (table->ranges.count)
        qsort(table->ranges.items, table->ranges.count, sizeof range, order_by_first_word);
    return table;
}

static const char *full_path(struct line_table *table, Dwarf_Die *unit, const char *name)
{
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));

    /* Distributions record a relative directory, which the name holds already. */
    if (*name == '/' || !directory || *directory != '/')
        return name;

    uint32_t index = index_map_intern(&table->joined, (uintptr_t)name, (uintptr_t)directory);

    if (index == table->paths.count)
        VECTOR_PUSH(&table->paths, xasprintf("%s/%s", directory, name));
    return table->paths.items[index];
}

struct source_line line_table_find(struct line_table *table, uint64_t address)
{
    address += table->shift;

    struct unit_range *range = LAST_AT_OR_BELOW(table->ranges.items, table->ranges.count, address);
    Dwarf_Line *row =
        range && address < range->end ? dwarf_getsrc_die(&range->unit, address) : NULL;
    const char *name = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;

    if (!name || dwarf_lineno(row, &line) != 0)
        return (struct source_line){0};
    return (struct source_line){full_path(table, &range->unit, name), line};
}

void line_table_free(struct line_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->paths.count; i++)
        free(table->paths.items[i]);
    free(table->paths.items);
    free(table->ranges.items);
    index_map_free(&table->joined);
    free(table);
}
