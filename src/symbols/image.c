#include "symbols/image.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/search.h"

#define SORT(vector)                                                                               \
    if ((vector).count)                                                                            \
    qsort((vector).items, (vector).count, sizeof *(vector).items, order_by_first_word)

static void add_section(struct image *image, Elf_Scn *section, const GElf_Shdr *header,
                        const char *name)
{
    Elf_Data *data = header->sh_type == SHT_NOBITS ? NULL : elf_rawdata(section, NULL);
    bool holds_data = header->sh_type == SHT_PROGBITS || header->sh_type == SHT_NOBITS ||
                      (header->sh_type >= SHT_INIT_ARRAY && header->sh_type <= SHT_PREINIT_ARRAY);
    struct image_section added = {
        .start = header->sh_addr,
        .end = header->sh_addr + header->sh_size,
        .name = name,
        .bytes = data && data->d_size == header->sh_size ? data->d_buf : NULL,
        .file_offset = header->sh_offset,
        .is_writable = header->sh_flags & SHF_WRITE,
        .kind = SECTION_TABLE,
    };

    if (header->sh_flags & SHF_EXECINSTR && added.bytes)
        added.kind = SECTION_CODE;
    else if (strncmp(name, ".got", 4) == 0 && added.bytes)
        added.kind = SECTION_SLOTS;
    else if (holds_data &&
             fnmatch(".@(interp|eh_frame*|gcc_except_table*|sframe)", name, FNM_EXTMATCH) != 0)
        added.kind = SECTION_DATA;
    /* Thread-local zeroes take no addresses, and so overlap what follows. */
    if (added.start < added.end && (added.bytes || !(header->sh_flags & SHF_TLS)))
        VECTOR_PUSH(&image->sections, added);
}

static void add_variables(struct image *image, Elf *elf, Elf_Data *data, const GElf_Shdr *header)
{
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);

        image->has_symbols |= GELF_ST_TYPE(symbol.st_info) == STT_FILE;
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size && name &&
            symbol.st_shndx != SHN_UNDEF)
            VECTOR_PUSH(&image->variables, (struct image_variable){
                                               symbol.st_value,
                                               symbol.st_value + symbol.st_size,
                                               name,
                                           });
    }
}

static void add_relocations(struct image *image, Elf *elf, Elf_Data *data, const GElf_Shdr *header)
{
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    GElf_Shdr table_header = {0};
    GElf_Rela entry;
    GElf_Sym symbol;

    gelf_getshdr(table, &table_header);
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        int index = (int)GELF_R_SYM(entry.r_info);
        bool is_named = index && gelf_getsym(elf_getdata(table, NULL), index, &symbol);

        VECTOR_PUSH(&image->relocations,
                    (struct image_relocation){
                        entry.r_offset,
                        is_named ? elf_strptr(elf, table_header.sh_link, symbol.st_name) : NULL,
                        entry.r_addend,
                    });
    }
}

static bool binds_now(Elf_Data *data)
{
    GElf_Dyn entry;

    for (int i = 0; gelf_getdyn(data, i, &entry); i++)
        if (entry.d_tag == DT_BIND_NOW ||
            (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_BIND_NOW))
            return true;
    return false;
}

struct image image_read(Elf *elf)
{
    GElf_Ehdr file;
    struct image image = {.is_fixed = gelf_getehdr(elf, &file) && file.e_type == ET_EXEC};
    size_t names = 0;
    GElf_Shdr header;

    elf_getshdrstrndx(elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_flags & SHF_ALLOC)
            add_section(&image, section, &header, elf_strptr(elf, names, header.sh_name) ?: "");
        if (header.sh_type == SHT_SYMTAB)
            add_variables(&image, elf, elf_getdata(section, NULL), &header);
        else if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            add_relocations(&image, elf, elf_getdata(section, NULL), &header);
        else if (header.sh_type == SHT_DYNAMIC)
            image.binds_now = binds_now(elf_getdata(section, NULL));
    }
    SORT(image.sections);
    SORT(image.variables);
    SORT(image.relocations);
    return image;
}

void image_free(struct image *image)
{
    free(image->sections.items);
    free(image->variables.items);
    free(image->relocations.items);
}

const struct image_section *image_section_at(const struct image *image, uint64_t address)
{
    const struct image_section *section =
        LAST_AT_OR_BELOW(image->sections.items, image->sections.count, address);

    return section && address <= section->end ? section : NULL;
}

const struct image_variable *image_variable_at(const struct image *image, uint64_t address)
{
    const struct image_variable *variable =
        LAST_AT_OR_BELOW(image->variables.items, image->variables.count, address);

    return variable && address < variable->end ? variable : NULL;
}

const struct image_relocation *image_relocation_at(const struct image *image, uint64_t address)
{
    const struct image_relocation *relocation =
        LAST_AT_OR_BELOW(image->relocations.items, image->relocations.count, address);

    return relocation && relocation->address == address ? relocation : NULL;
}
