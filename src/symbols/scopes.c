#include "symbols/scopes.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/index_map.h"
#include "base/macros.h"
#include "base/search.h"

enum {
    MOST_DEPTH = 1000 /* of entries, and of references between them: a damaged file has no end */
};

struct scope {
    Dwarf_Die die;
    uint32_t outer;
};

/* In a unit's list, a part lasts until the next. */
struct part {
    uint64_t start, end;
    uint32_t scope;
};

typedef VECTOR(struct part) part_list;

struct scope_table {
    struct line_table *lines;
    VECTOR(struct scope) scopes;
    struct index_map unit_indexes;
    VECTOR(part_list) units;
};

struct scope_table *scope_table_create(struct line_table *lines)
{
    struct scope_table *table = xcalloc(1, sizeof *table);

    table->lines = lines;
    VECTOR_PUSH(&table->scopes, (struct scope){0});
    return table;
}

void scope_table_free(struct scope_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->units.count; i++)
        free(table->units.items[i].items);
    free(table->units.items);
    free(table->scopes.items);
    index_map_free(&table->unit_indexes);
    free(table);
}

/* Gives 0 if it has no code. Code that the linker dropped is at 0. */
static uint32_t add_scope(struct scope_table *table, part_list *ranges, Dwarf_Die *die,
                          uint32_t outer)
{
    struct part range = {.scope = table->scopes.count};
    size_t known_count = ranges->count;
    Dwarf_Addr base = 0;

    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &range.start, &range.end)) > 0;)
        if (range.start && range.start < range.end)
            VECTOR_PUSH(ranges, range);
    if (ranges->count == known_count)
        return 0;
    VECTOR_PUSH(&table->scopes, (struct scope){*die, outer});
    return range.scope;
}

static void add_children(struct scope_table *table, part_list *ranges, Dwarf_Die *parent,
                         uint32_t outer, unsigned depth)
{
    Dwarf_Die die;

    for (int status = dwarf_child(parent, &die); status == 0 && depth < MOST_DEPTH;
         status = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        uint32_t scope = outer;

        if (tag == DW_TAG_subprogram)
            scope = add_scope(table, ranges, &die, 0);
        else if (tag == DW_TAG_inlined_subroutine && outer)
            scope = add_scope(table, ranges, &die, outer);
        if (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site)
            add_children(table, ranges, &die, scope, depth + 1);
    }
}

/* An inner scope has a higher number than those around it. */
static int order_ranges(const void *left, const void *right)
{
    const struct part *one = left, *other = right;

    return order_by_first_word(left, right)
               ?: (one->scope > other->scope) - (one->scope < other->scope);
}

static void add_part(part_list *parts, uint64_t start, uint32_t scope)
{
    parts->count -= parts->count && parts->items[parts->count - 1].start == start;
    VECTOR_PUSH(parts, (struct part){.start = start, .scope = scope});
}

/* The ranges that have begun and may not have ended are stacked at the front of the same array. */
static part_list flatten(struct part *ranges, size_t count)
{
    part_list parts = {0};
    size_t depth = 0;

    if (count)
        qsort(ranges, count, sizeof *ranges, order_ranges);
    for (size_t i = 0; i <= count; i++) {
        while (depth && (i == count || ranges[depth - 1].end <= ranges[i].start)) {
            uint64_t end = ranges[depth - 1].end;

            while (depth && ranges[depth - 1].end <= end)
                depth--;
            add_part(&parts, end, depth ? ranges[depth - 1].scope : 0);
        }
        if (i < count) {
            add_part(&parts, ranges[i].start, ranges[i].scope);
            ranges[depth++] = ranges[i];
        }
    }
    return parts;
}

static const part_list *parts_of(struct scope_table *table, Dwarf_Die *unit)
{
    uint32_t index = index_map_intern(&table->unit_indexes, (uintptr_t)unit->addr, 0);

    if (index == table->units.count) {
        part_list ranges = {0};
        Dwarf_Die split = {0};
        uint8_t type = 0;

        dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
        add_children(table, &ranges, type == DW_UT_skeleton && split.addr ? &split : unit, 0, 0);
        VECTOR_PUSH(&table->units, flatten(ranges.items, ranges.count));
        free(ranges.items);
    }
    return &table->units.items[index];
}

uint32_t scope_table_find(struct scope_table *table, uint64_t address, uint64_t *bytes)
{
    Dwarf_Die *unit = line_table_unit(table->lines, address, bytes);

    if (!unit)
        return 0;

    const part_list *parts = parts_of(table, unit);
    const struct part *part = LAST_AT_OR_BELOW(parts->items, parts->count, address);
    size_t next = part ? part + 1 - parts->items : 0;

    if (next < parts->count)
        *bytes = MIN(*bytes, parts->items[next].start - address);
    return part ? part->scope : 0;
}

uint32_t scope_outer(const struct scope_table *table, uint32_t scope)
{
    return table->scopes.items[scope].outer;
}

static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute link;

    for (unsigned depth = 0; depth < MOST_DEPTH; depth++)
        if (!dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &link)
                                   ?: dwarf_attr(&die, DW_AT_specification, &link),
                               &die))
            break;
    return die;
}

/* Moves `die` to its child that is or holds the entry at `offset`. */
static bool descend(Dwarf_Die *die, Dwarf_Off offset)
{
    Dwarf_Die next;

    if (dwarf_child(die, die) != 0)
        return false;
    while (dwarf_siblingof(die, &next) == 0 && dwarf_dieoffset(&next) <= offset)
        *die = next;
    return true;
}

/* GCC records no mangled name for a function that other files cannot see. */
static char *qualified_name(Dwarf_Die *declaration, const char *name)
{
    Dwarf_Off offset = dwarf_dieoffset(declaration);
    char *prefix = xstrdup("");
    Dwarf_Die around;

    dwarf_diecu(declaration, &around, NULL, NULL);

    int language = dwarf_srclang(&around);
    bool is_c = language == DW_LANG_C89 || language == DW_LANG_C99 || language == DW_LANG_C11;

    while (!is_c && language != DW_LANG_Go && descend(&around, offset) &&
           dwarf_dieoffset(&around) < offset) {
        const char *unnamed = dwarf_tag(&around) == DW_TAG_namespace ? "(anonymous namespace)"
                              : strncmp(name, "operator()", strlen("operator()")) == 0
                                  ? "{lambda}"
                                  : "{unnamed}";

        if (dwarf_tag(&around) == DW_TAG_lexical_block)
            continue;

        char *longer = xasprintf("%s%s::", prefix, dwarf_diename(&around) ?: unnamed);

        free(prefix);
        prefix = longer;
    }

    char *whole = xasprintf("%s%s", prefix, name);

    free(prefix);
    return whole;
}

char *scope_symbol(const struct scope_table *table, uint32_t scope)
{
    Dwarf_Die die = table->scopes.items[scope].die, declaration = declaration_of(die);
    Dwarf_Attribute attribute;
    const char *mangled =
        dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &attribute)
                             ?: dwarf_attr_integrate(&die, DW_AT_MIPS_linkage_name, &attribute));

    return mangled ? xstrdup(mangled)
                   : qualified_name(&declaration, dwarf_diename(&die) ?: "[unnamed code]");
}

/* A line that is the scope's own: that of the first call inlined in it, or else of any code. */
static struct source_line line_within(const struct scope_table *table, uint32_t scope)
{
    Dwarf_Addr base = 0, start = 0, end = 0;

    if (scope + 1 < table->scopes.count && table->scopes.items[scope + 1].outer == scope)
        return scope_call(table, scope + 1);
    dwarf_ranges(&table->scopes.items[scope].die, 0, &base, &start, &end);
    return line_table_find(table->lines, start);
}

/* Go does not say in which file a function is defined, once it is inlined anywhere. */
struct source_line scope_definition(const struct scope_table *table, uint32_t scope)
{
    struct source_line source = line_table_read(table->lines, &table->scopes.items[scope].die,
                                                DW_AT_decl_file, DW_AT_decl_line);

    return source.file ? source : line_within(table, scope);
}

struct source_line scope_call(const struct scope_table *table, uint32_t scope)
{
    return line_table_read(table->lines, &table->scopes.items[scope].die, DW_AT_call_file,
                           DW_AT_call_line);
}
