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
    VECTOR(struct unit_range) ranges;
    struct index_map joined; /* from a relative name to its index in `paths` */
    VECTOR(char *) paths;
};

struct line_table *line_table_create(Dwarf *dwarf)
{
    struct line_table *table = xcalloc(1, sizeof *table);
    struct unit_range range;
    Dwarf_Addr base = 0;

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
    const char *directory =
        dwarf_formstring(dwarf_attr_integrate(unit, DW_AT_comp_dir, &attribute));

    /* Distributions record a relative directory, which the name holds already. */
    if (*name == '/' || !directory || *directory != '/')
        return name;

    uint32_t index = index_map_intern(&table->joined, (uintptr_t)name, (uintptr_t)directory);

    if (index == table->paths.count)
        VECTOR_PUSH(&table->paths, xasprintf("%s/%s", directory, name));
    return table->paths.items[index];
}

bool line_table_is_empty(const struct line_table *table)
{
    return !table->ranges.count;
}

Dwarf_Die *line_table_unit(const struct line_table *table, uint64_t address, uint64_t *bytes)
{
    struct unit_range *range = LAST_AT_OR_BELOW(table->ranges.items, table->ranges.count, address);
    size_t next = range ? range + 1 - table->ranges.items : 0;
    bool is_inside = range && address < range->end;

    *bytes = (next < table->ranges.count ? table->ranges.items[next].start : UINT64_MAX) - address;
    if (is_inside && range->end - address < *bytes)
        *bytes = range->end - address;
    return is_inside ? &range->unit : NULL;
}

struct source_line line_table_find(struct line_table *table, uint64_t address)
{
    Dwarf_Die *unit = line_table_unit(table, address, &(uint64_t){0});
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address) : NULL;
    const char *name = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;

    if (!name || dwarf_lineno(row, &line) != 0)
        return (struct source_line){0};
    return (struct source_line){full_path(table, unit, name), line};
}

/* libdw's own function takes file 0 for none, though it is the main file from DWARF 5 on. */
struct source_line line_table_read(struct line_table *table, Dwarf_Die *die, unsigned file_name,
                                   unsigned line_name)
{
    Dwarf_Attribute file, line;
    Dwarf_Word index = 0, number = 0;
    Dwarf_Files *files = NULL;
    Dwarf_Half version = 0;
    Dwarf_Die unit;

    if (dwarf_formudata(dwarf_attr_integrate(die, file_name, &file), &index) != 0 ||
        !dwarf_cu_die(file.cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (!index && version < 5) || dwarf_getsrcfiles(&unit, &files, NULL) != 0)
        return (struct source_line){0};

    const char *name = dwarf_filesrc(files, index, NULL, NULL);

    dwarf_formudata(dwarf_attr_integrate(die, line_name, &line), &number);
    return (struct source_line){name ? full_path(table, &unit, name) : NULL, number};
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
