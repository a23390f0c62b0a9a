#include "symbols/function_table.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/go_table.h"
#include "symbols/names.h"
#include "symbols/runtimes.h"

/* Evidence that a function starts at an offset. Of several at one offset, the lowest kind wins. */
struct function_start {
    uint64_t offset, bytes; /* 0 bytes: until the next */
    enum {
        START_STUBS,
        START_FUNCTION,
        START_LABEL,
        START_UNNAMED
    } kind;
    const char *name, *unit;
    bool is_resolver; /* of an indirect function, whose symbol it has */
    bool is_weak;
};

struct reader {
    Elf *elf;
    const struct symbol_wishes *wishes;
    struct function_table table;
    VECTOR(struct function_start) starts;
    struct runtime_clues clues;
};

bool function_table_offset(const struct function_table *table, uint64_t address, uint64_t *offset)
{
    for (size_t i = 0; i < table->segments.count; i++) {
        const GElf_Phdr *segment = &table->segments.items[i];

        *offset = address - segment->p_vaddr + segment->p_offset;
        if (address - segment->p_vaddr < segment->p_filesz)
            return true;
    }
    return false;
}

uint64_t function_table_address(const struct function_table *table, uint64_t offset)
{
    for (size_t i = 0; i < table->segments.count; i++) {
        const GElf_Phdr *segment = &table->segments.items[i];

        if (offset - segment->p_offset < segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr;
    }
    return offset;
}

static void add_start(struct reader *reader, uint64_t address, struct function_start start)
{
    if (!function_table_offset(&reader->table, address, &start.offset))
        return;
    VECTOR_PUSH(&reader->starts, start);
    if (start.kind == START_FUNCTION && reader->wishes->finds_allocators)
        runtime_note_symbol(&reader->clues, start.name);
}

/* Gives whether some function is local, which none is in a stripped file. */
static bool add_symbols(struct reader *reader, Dwfl_Module *module, GElf_Addr bias)
{
    int count = dwfl_module_getsymtab(module);
    const char *unit = NULL;
    bool has_locals = false;

    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(module, i, &symbol, &address, &section, NULL, NULL);

        if (!name)
            continue;

        int type = GELF_ST_TYPE(symbol.st_info), binding = GELF_ST_BIND(symbol.st_info);

        has_locals |= *name && binding == STB_LOCAL;
        if (type == STT_FILE)
            unit = *name ? name : NULL;
        if (*name && section != SHN_UNDEF && section != SHN_ABS &&
            (type == STT_FUNC || type == STT_NOTYPE || type == STT_GNU_IFUNC))
            add_start(reader, address - bias,
                      (struct function_start){
                          .bytes = symbol.st_size,
                          .kind = type == STT_NOTYPE ? START_LABEL : START_FUNCTION,
                          .name = name,
                          .unit = binding == STB_LOCAL ? unit : NULL,
                          .is_resolver = type == STT_GNU_IFUNC,
                          .is_weak = binding == STB_WEAK,
                      });
    }
    return has_locals;
}

static void add_go_functions(struct reader *reader)
{
    go_functions functions = go_table_read(reader->elf);

    for (size_t i = 0; i < functions.count; i++)
        add_start(reader, functions.items[i].address,
                  (struct function_start){.kind = START_FUNCTION, .name = functions.items[i].name});
    free(functions.items);
}

/* .eh_frame_hdr lists where functions start, in the one encoding that linkers write. */
static void add_unwind_table(struct reader *reader, const GElf_Phdr *segment)
{
    static const uint8_t header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    Elf_Data *data = elf_getdata_rawchunk(reader->elf, (int64_t)segment->p_offset,
                                          segment->p_filesz, ELF_T_SWORD);
    size_t count = data ? data->d_size / sizeof(int32_t) : 0;

    if (count < 3 || memcmp(data->d_buf, header, sizeof header) != 0)
        return;

    const int32_t *words = data->d_buf;

    for (size_t entry = 0; entry < (uint32_t)words[2] && 3 + 2 * entry < count; entry++)
        add_start(reader, segment->p_vaddr + words[3 + 2 * entry],
                  (struct function_start){.kind = START_UNNAMED});
}

static void add_sections(struct reader *reader)
{
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(reader->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(reader->elf, names, header.sh_name) : NULL;

        if (!name || !(header.sh_flags & SHF_EXECINSTR) || !header.sh_size)
            continue;
        if (strncmp(name, ".plt", 4) == 0 || strcmp(name, ".iplt") == 0)
            add_start(reader, header.sh_addr,
                      (struct function_start){
                          .bytes = header.sh_size, .kind = START_STUBS, .name = "[plt]"});
        else
            add_start(reader, header.sh_addr, (struct function_start){.kind = START_UNNAMED});
    }
}

static int order_starts(const void *left, const void *right)
{
    const struct function_start *one = left, *other = right;

    if (one->offset != other->offset)
        return one->offset < other->offset ? -1 : 1;
    if (one->kind != other->kind || !one->name)
        return (int)one->kind - (int)other->kind;
    return name_order_aliases(one->name, other->name);
}

static void add_range(struct reader *reader, struct function_range range)
{
    range.traits.own_heap = reader->clues.own_heap;
    VECTOR_PUSH(&reader->table.ranges, range);
}

/* An alias looks just like a function that was folded, but for the manner of its name. */
static bool is_twin(const struct function_start *start, const struct function_start *first)
{
    return start->bytes && start->bytes == first->bytes &&
           (name_is_mangled(start->name) || !(start->is_weak || first->is_weak)) &&
           !name_is_alias(start->name, first->name) && !name_is_alias(start->name, start[-1].name);
}

/* `first` gave the range its name. Nobody means to measure a resolver. */
static void add_name(struct reader *reader, const struct function_start *start,
                     const struct function_start *first)
{
    struct function_range *range = &reader->table.ranges.items[reader->table.ranges.count - 1];
    const char *pattern = reader->wishes->pattern;

    if (!start->name || start->kind == START_STUBS || start->is_resolver)
        return;

    bool matches = pattern && name_matches(pattern, start->name);
    bool is_folded = start != first && is_twin(start, first);

    if (reader->wishes->finds_allocators && !range->traits.allocator) {
        char *bare = strndup(start->name, strcspn(start->name, "@"));

        range->traits.allocator = runtime_allocator(&reader->clues, bare);
        free(bare);
    }
    runtime_mark_switches(start->name, &range->traits);
    if (is_folded && !range->twin_count++)
        range->twin = start->name;
    if (is_folded && !range->unchosen && matches != range->traits.is_chosen)
        range->unchosen = matches ? range->symbol : start->name;
    range->traits.is_chosen |= matches;
}

static void make_ranges(struct reader *reader)
{
    const struct function_start *first = NULL; /* of the last range */
    uint64_t end = 0;                          /* of that, if `has_end` */
    bool has_end = true;

    if (reader->starts.count)
        qsort(reader->starts.items, reader->starts.count, sizeof *first, order_starts);
    for (size_t i = 0; i < reader->starts.count; i++) {
        const struct function_start *start = &reader->starts.items[i];

        if (first && start->offset == first->offset) {
            add_name(reader, start, first);
            continue;
        }
        if (start->offset < end && start->kind != START_FUNCTION)
            continue;
        if (has_end && end < start->offset)
            add_range(reader, (struct function_range){.offset = end});
        add_range(
            reader,
            (struct function_range){
                .offset = start->offset,
                .symbol = start->name ? strndup(start->name, strcspn(start->name, "@")) : NULL,
                .unit = start->unit,
                .traits.is_stub = start->kind == START_STUBS,
            });
        add_name(reader, start, first = start);
        end = start->offset + start->bytes;
        has_end = start->bytes > 0;
    }
    if (has_end)
        add_range(reader, (struct function_range){.offset = end});
}

struct function_table function_table_read(Dwfl_Module *module, const struct symbol_wishes *wishes)
{
    GElf_Addr bias = 0; /* that the session adds to the file's addresses */
    struct reader reader = {.elf = dwfl_module_getelf(module, &bias), .wishes = wishes};
    GElf_Phdr segment, unwind_table = {0};

    for (int i = 0; gelf_getphdr(reader.elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            VECTOR_PUSH(&reader.table.segments, segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            unwind_table = segment;

    bool is_stripped = !add_symbols(&reader, module, bias);

    if (is_stripped)
        add_go_functions(&reader);
    if (wishes->finds_allocators)
        runtime_note_file(&reader.clues, reader.elf, is_stripped);
    add_unwind_table(&reader, &unwind_table);
    add_sections(&reader);
    make_ranges(&reader);
    free(reader.starts.items);
    return reader.table;
}

void function_table_free(struct function_table *table)
{
    for (size_t i = 0; i < table->ranges.count; i++)
        free(table->ranges.items[i].symbol);
    free(table->ranges.items);
    free(table->segments.items);
}
