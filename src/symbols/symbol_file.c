#include "symbols/symbol_file.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/fingerprint.h"
#include "base/search.h"
#include "symbols/debug_file.h"
#include "symbols/line_table.h"
#include "symbols/names.h"

struct symbol_file {
    Dwfl *session;
    Dwfl_Module *module;
    Elf *elf;
    GElf_Addr bias; /* that the session adds to the file's addresses */
    int fd;
    struct stat opened;
    VECTOR(GElf_Phdr) segments;
    VECTOR(struct function_range) ranges;
    struct line_table *lines; /* read on first use */
};

/* Evidence that a function starts at an offset. Of several at one offset, the lowest kind wins. */
struct function_start {
    uint64_t offset, bytes; /* 0 bytes: until the next */
    enum {
        START_STUBS,
        START_FUNCTION,
        START_LABEL,
        START_UNNAMED
    } kind;
    const char *name;
    bool matches;
};

typedef VECTOR(struct function_start) start_list;

static void add_start(const struct symbol_file *file, start_list *starts, uint64_t address,
                      struct function_start start)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];

        if (address - segment->p_vaddr < segment->p_filesz) {
            start.offset = address - segment->p_vaddr + segment->p_offset;
            VECTOR_PUSH(starts, start);
            return;
        }
    }
}

static void add_symbols(const struct symbol_file *file, start_list *starts, const char *pattern)
{
    int count = dwfl_module_getsymtab(file->module);

    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word section = SHN_UNDEF;
        const char *name =
            dwfl_module_getsym_info(file->module, i, &symbol, &address, &section, NULL, NULL);

        if (!name || !*name || section == SHN_UNDEF || section == SHN_ABS)
            continue;

        int type = GELF_ST_TYPE(symbol.st_info);

        /* An indirect function's symbol is that of its resolver, which nobody means to measure. */
        if (type == STT_FUNC || type == STT_NOTYPE || type == STT_GNU_IFUNC)
            add_start(
                file, starts, address - file->bias,
                (struct function_start){
                    .bytes = symbol.st_size,
                    .kind = type == STT_NOTYPE ? START_LABEL : START_FUNCTION,
                    .name = name,
                    .matches = pattern && type != STT_GNU_IFUNC && name_matches(pattern, name),
                });
    }
}

/* .eh_frame_hdr lists where functions start, in the one encoding that linkers write. */
static void add_unwind_table(const struct symbol_file *file, start_list *starts,
                             const GElf_Phdr *segment)
{
    static const uint8_t header[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                     DW_EH_PE_datarel | DW_EH_PE_sdata4};
    Elf_Data *data =
        elf_getdata_rawchunk(file->elf, (int64_t)segment->p_offset, segment->p_filesz, ELF_T_SWORD);
    size_t count = data ? data->d_size / sizeof(int32_t) : 0;

    if (count < 3 || memcmp(data->d_buf, header, sizeof header) != 0)
        return;

    const int32_t *words = data->d_buf;

    for (size_t entry = 0; entry < (uint32_t)words[2] && 3 + 2 * entry < count; entry++)
        add_start(file, starts, segment->p_vaddr + words[3 + 2 * entry],
                  (struct function_start){.kind = START_UNNAMED});
}

static void add_sections(const struct symbol_file *file, start_list *starts)
{
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(file->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(file->elf, names, header.sh_name) : NULL;

        if (!name || !(header.sh_flags & SHF_EXECINSTR) || !header.sh_size)
            continue;
        if (strncmp(name, ".plt", 4) == 0 || strcmp(name, ".iplt") == 0)
            add_start(file, starts, header.sh_addr,
                      (struct function_start){
                          .bytes = header.sh_size, .kind = START_STUBS, .name = "[plt]"});
        else
            add_start(file, starts, header.sh_addr, (struct function_start){.kind = START_UNNAMED});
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

static void add_range(struct symbol_file *file, struct function_range range)
{
    VECTOR_PUSH(&file->ranges, range);
}

static void make_ranges(struct symbol_file *file, start_list *starts)
{
    uint64_t end = 0; /* of the last range, if `has_end` */
    bool has_end = true;

    if (starts->count)
        qsort(starts->items, starts->count, sizeof *starts->items, order_starts);
    for (size_t i = 0; i < starts->count; i++) {
        const struct function_start *start = &starts->items[i];

        if (i && start->offset == file->ranges.items[file->ranges.count - 1].offset) {
            file->ranges.items[file->ranges.count - 1].matches |= start->matches;
            continue;
        }
        if (start->offset < end && start->kind != START_FUNCTION)
            continue;
        if (has_end && end < start->offset)
            add_range(file, (struct function_range){.offset = end});
        add_range(file, (struct function_range){
                            start->offset,
                            start->name ? strndup(start->name, strcspn(start->name, "@")) : NULL,
                            start->kind == START_STUBS, start->matches});
        end = start->offset + start->bytes;
        has_end = start->bytes > 0;
    }
    if (has_end)
        add_range(file, (struct function_range){.offset = end});
}

static void read_functions(struct symbol_file *file, const char *pattern)
{
    start_list starts = {0};
    GElf_Phdr segment, unwind_table = {0};

    for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X))
            VECTOR_PUSH(&file->segments, segment);
        else if (segment.p_type == PT_GNU_EH_FRAME)
            unwind_table = segment;
    add_symbols(file, &starts, pattern);
    add_unwind_table(file, &starts, &unwind_table);
    add_sections(file, &starts);
    make_ranges(file, &starts);
    free(starts.items);
}

struct symbol_file *symbol_file_open(const char *path, const char *pattern)
{
    static const Dwfl_Callbacks callbacks = {
        .find_debuginfo = debug_file_find,
        .section_address = dwfl_offline_section_address,
    };
    struct symbol_file *file = xcalloc(1, sizeof *file);

    file->session = dwfl_begin(&callbacks);
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->fd < 0 && (errno == EMFILE || errno == ENFILE))
        die_errno("cannot read the symbols of '%s'", path);
    if (file->fd >= 0 && fstat(file->fd, &file->opened) == 0 && S_ISREG(file->opened.st_mode))
        file->module = dwfl_report_elf(file->session, path, path, file->fd, 0, true);
    if (!file->module && file->fd >= 0)
        close(file->fd);
    dwfl_report_end(file->session, NULL, NULL);
    file->elf = file->module ? dwfl_module_getelf(file->module, &file->bias) : NULL;
    if (!file->elf) {
        symbol_file_close(file);
        return NULL;
    }
    read_functions(file, pattern);
    return file;
}

void symbol_file_close(struct symbol_file *file)
{
    if (!file)
        return;
    for (size_t i = 0; i < file->ranges.count; i++)
        free((char *)file->ranges.items[i].symbol);
    free(file->ranges.items);
    free(file->segments.items);
    line_table_free(file->lines);
    dwfl_end(file->session);
    free(file);
}

Elf *symbol_file_elf(const struct symbol_file *file)
{
    return file->elf;
}

uint64_t symbol_file_version(const struct symbol_file *file)
{
    return fingerprint_version(&file->opened);
}

const struct function_range *symbol_file_ranges(const struct symbol_file *file, size_t *count)
{
    *count = file->ranges.count;
    return file->ranges.items;
}

const struct function_range *symbol_file_find(const struct symbol_file *file, uint64_t offset)
{
    return LAST_AT_OR_BELOW(file->ranges.items, file->ranges.count, offset);
}

uint64_t symbol_file_address(const struct symbol_file *file, uint64_t offset)
{
    for (size_t i = 0; i < file->segments.count; i++) {
        const GElf_Phdr *segment = &file->segments.items[i];

        if (offset - segment->p_offset < segment->p_filesz)
            return offset - segment->p_offset + segment->p_vaddr;
    }
    return offset;
}

/* The run may have written a new program over the one that it ran. */
static bool is_unchanged(const struct symbol_file *file)
{
    struct stat now;

    return fstat(file->fd, &now) == 0 && now.st_size == file->opened.st_size &&
           memcmp(&now.st_mtim, &file->opened.st_mtim, sizeof now.st_mtim) == 0;
}

struct source_line symbol_file_line(struct symbol_file *file, uint64_t offset)
{
    Dwarf_Addr bias = 0;

    if (!file->lines) {
        Dwarf *dwarf = is_unchanged(file) ? dwfl_module_getdwarf(file->module, &bias) : NULL;

        if (!dwarf)
            debug_file_check_compression(file->elf, dwfl_module_info(file->module, NULL, NULL, NULL,
                                                                     NULL, NULL, NULL, NULL));
        file->lines = line_table_create(dwarf, file->bias - bias);
    }
    return line_table_find(file->lines, symbol_file_address(file, offset));
}
